import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { InputError, messageOf } from '../../core/support/errors.ts';
import { FUNCTION_NAMES } from '../../infra/deploy/config-source.ts';
import { stackNameOf } from '../../infra/deploy/names.ts';
import { checkRoleSize } from '../../infra/deploy/role-size.ts';
import { readDeployment, runServerless } from '../../infra/deploy/service.ts';
import type { StackOptions } from '../deployment.ts';
import { print } from '../output.ts';
import { stopSignal } from '../signals.ts';

const FILES = [...FUNCTION_NAMES.map((name) => `${name}.zip`), 'cloudformation-template-update-stack.json'];

export async function packageCommand(options: StackOptions & { output?: string }): Promise<void> {
  const deployment = readDeployment(options.config, options.param);
  checkRoleSize(deployment);
  const stack = stackNameOf(deployment.config.cluster);
  const output = options.output ?? stack;
  // Serverless's own --package would first delete whatever the folder holds.
  const collect = (artifacts: string) => {
    try {
      for (const file of FILES) cpSync(join(artifacts, file), join(output, file));
    } catch (error) {
      throw new InputError(`${output}: cannot be written: ${messageOf(error).split(',')[0]}`);
    }
  };
  await runServerless('package', deployment, { signal: stopSignal(), collect });
  print([`Packaged the stack ${stack}:`, ...FILES.map((file) => `  ${join(output, file)}`)]);
}
