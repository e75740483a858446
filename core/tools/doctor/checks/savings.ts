import { sumBy } from 'es-toolkit';
import { decide } from '../../../decide.ts';
import { initialState } from '../../../stored/state.ts';
import type { Check } from '../examination.ts';

const HOURS_A_MONTH = 730;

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
