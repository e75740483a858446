import { readFileSync } from 'node:fs';
import { parse } from 'csv-parse/sync';
import { noRecords } from '../../infra/adapters/aws/records.ts';
import { addCatalogue } from '../support/catalogue.ts';
import { listPrices } from '../support/price-list.ts';

export const rowsOf = (file) => parse(readFileSync(file), { columns: true });

/** From a CSV of type, arch, vcpus, memoryMiB, enis, ipsPerEni, gpus, onDemand and spot. Without one, the tests' own. */
export function catalogueOf(file, records = noRecords()) {
  if (!file) return addCatalogue(records);
  for (const row of rowsOf(file).filter(({ gpus }) => gpus === '0')) {
    records.InstanceTypes.push({
      InstanceType: row.type,
      VCpuInfo: { DefaultVCpus: Number(row.vcpus) },
      MemoryInfo: { SizeInMiB: Number(row.memoryMiB) },
      ProcessorInfo: { SupportedArchitectures: [row.arch === 'arm64' ? 'arm64' : 'x86_64'] },
      NetworkInfo: { MaximumNetworkInterfaces: Number(row.enis), Ipv4AddressesPerInterface: Number(row.ipsPerEni) },
    });
    if (Number(row.onDemand)) listPrices(records, { [row.type]: Number(row.onDemand) });
    if (Number(row.spot)) records.SpotPriceHistory.push({ InstanceType: row.type, SpotPrice: row.spot });
  }
  return records;
}
