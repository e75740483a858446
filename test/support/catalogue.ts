import { noRecords } from '../../infra/adapters/aws/records.ts';
import { describeType } from '../../infra/simulator/world/instance-types.ts';
import { listPrices } from './price-list.ts';

/** Dollars for a vCPU an hour. They are near us-east-1's, and in the same order. */
const RATES = {
  c6a: 0.038,
  c5a: 0.039,
  c5: 0.0425,
  m6a: 0.043,
  m5: 0.048,
  r6a: 0.057,
  r5: 0.063,
  c7g: 0.036,
  m4: 0.03,
  g5: 0.25,
  t3: 0.02,
};
const SIZES = ['large', 'xlarge', '2xlarge', '4xlarge', '8xlarge', '16xlarge'];

/** Gives an account's records a small catalogue, with list prices and Spot at 40% of them. */
export function addCatalogue(records = noRecords()) {
  for (const [family, rate] of Object.entries(RATES)) {
    for (const type of SIZES.map((size) => describeType(`${family}.${size}`))) {
      const { InstanceType } = type;
      const price = Number((rate * type.VCpuInfo.DefaultVCpus).toFixed(4));
      if (!records.InstanceTypes.some((it) => it.InstanceType === InstanceType)) records.InstanceTypes.push(type);
      listPrices(records, { [InstanceType]: price });
      records.SpotPriceHistory.push({ InstanceType, SpotPrice: String(0.4 * price), AvailabilityZone: 'us-east-1a' });
    }
  }
  return records;
}

/** A pool called general that chooses, like the group apps. */
export const choosing = (choose = {}, pool = {}) => ({
  pools: [{ name: 'general', choose: { like: 'apps', maxCpu: 1000, ...choose }, ...pool }],
});

export const familyGroups = ({ AutoScalingGroups }) =>
  AutoScalingGroups.filter(({ AutoScalingGroupName }) => AutoScalingGroupName.startsWith('lowtide.'));
