import { sumBy } from 'es-toolkit';
import { decide } from '../../../decide.ts';
import { vcpusBySize } from '../../../groups/family/common-types.ts';
import { commitmentsFor } from '../../../groups/prepaid.ts';
import { HOURS_A_MONTH } from '../../../model/duration.ts';
import { initialState } from '../../../stored/state.ts';
import { groupBy, own } from '../../../support/collections.ts';
import { listOf } from '../../../support/text.ts';
import type { Check } from '../examination.ts';

/** Plans again with `replace.cheaper` on, where the config does not mention it. */
export const cheaperNodes: Check = ({ snapshot, config, pools, now }) => {
  if (config.replace?.cheaper !== undefined || pools.some(({ settings }) => settings.replace.cheaper)) return [];
  const { replacements } = decide(snapshot, initialState(), { ...config, replace: { cheaper: true } }, now).plan;
  const savings = replacements.filter(({ reason }) => reason.code === 'Cheaper');
  if (!savings.length) return [];
  const monthly = Math.round(sumBy(savings, ({ savesPerHour }) => savesPerHour) * HOURS_A_MONTH);
  return [
    {
      code: 'CheaperNodes',
      object: `Config of ${config.cluster}`,
      consequence: `Cheaper nodes would save $${monthly} a month at today's load. ${savings[0]?.reason.message}`,
      advice: 'To let Lowtide replace them, add to the config',
      fix: 'replace: { cheaper: true }',
    },
  ];
};

/** The account's Reserved Instances that some pool could use. */
export const prepaidUnstated: Check = ({ snapshot, config, pools, reserved = [] }) => {
  if (config.prepaid) return [];
  const byTypes = groupBy(reserved, ({ type, anySize }) => (anySize ? type.replace(/\..*/, '.*') : type));
  const usable = Array.from(byTypes, ([types, its]) => ({
    types: [types],
    // The catalog has only the types in use, and a regional reservation may be of another size.
    cpus: sumBy(
      its,
      ({ type, count }) => count * (own(snapshot.catalog.instanceTypes, type)?.vcpus ?? vcpusBySize(type)),
    ),
  })).filter((it) => pools.some((pool) => commitmentsFor(pool, { ...config, prepaid: [it] }).length));
  if (!usable.length) return [];
  return [
    {
      code: 'PrepaidUnstated',
      object: `Config of ${config.cluster}`,
      consequence: `The account has Reserved Instances of ${listOf(usable.flatMap(({ types }) => types))}. Lowtide prices such nodes in full, and may pay for others in their place.`,
      advice: 'Add to the config, less the CPUs that other machines use',
      fix: [
        'prepaid:',
        ...usable.map(({ types, cpus }) => `  - { types: ${JSON.stringify(types)}, cpus: ${cpus} }`),
      ].join('\n'),
    },
  ];
};
