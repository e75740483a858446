import { GetProductsCommand, type GetProductsRequest, PricingClient } from '@aws-sdk/client-pricing';
import { memoize } from 'es-toolkit';
import type { Senders } from '../api.ts';
import { SINGLE_USE_SETTINGS } from '../client-settings.ts';

/** Three regions serve the API, each with every region's prices. The nearest answers soonest. */
function nearestTo({ Filters = [] }: GetProductsRequest): string {
  const location = Filters.find(({ Field }) => Field === 'regionCode')?.Value ?? '';
  if (/^(eu|af|il|me)-/.test(location)) return 'eu-central-1';
  return location.startsWith('ap-') ? 'ap-south-1' : 'us-east-1';
}

/** One attempt: a pass is waiting, and a later one asks again. */
const clientIn = memoize((region: string) => new PricingClient({ ...SINGLE_USE_SETTINGS, region }));

export const senders: Partial<Senders> = {
  GetProducts: (input, options) => clientIn(nearestTo(input)).send(new GetProductsCommand(input), options),
};
