import { GetParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import type { Senders } from '../api.ts';
import { CLIENT_SETTINGS } from '../client-settings.ts';

const client = new SSMClient(CLIENT_SETTINGS);

export const senders: Partial<Senders> = {
  GetParameter: (input, options) => client.send(new GetParameterCommand(input), options),
};
