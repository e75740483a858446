#!/usr/bin/env node
import { CommanderError } from 'commander';
import { InputError, messageOf } from '../core/support/errors.ts';
import { useCredentials } from '../infra/adapters/aws/client-settings.ts';
import { credentials } from './credentials.ts';
import { printable } from './output.ts';
import { program } from './program.ts';

// The SDK's notice about Node 20 would bury every answer.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
// A reader such as `head` has had enough.
process.stdout.on('error', (error: NodeJS.ErrnoException) => process.exit(error.code === 'EPIPE' ? 0 : 1));

useCredentials(credentials);

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else {
    console.error(messageOf(error).split('\n').map(printable).join('\n'));
    process.exitCode = error instanceof InputError ? 2 : 1;
  }
}
