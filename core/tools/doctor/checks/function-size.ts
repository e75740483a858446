import { memoryFor, memorySizeOf } from '../../../config/function-size.ts';
import { plural } from '../../../support/text.ts';
import type { Check } from '../examination.ts';

export const functionTooSmall: Check = ({ snapshot: { nodes }, config }) => {
  const [has, needs] = [memorySizeOf(config), memoryFor(nodes.length)];
  if (has >= needs) return [];
  return [
    {
      code: 'FunctionTooSmall',
      object: `Config of ${config.cluster}`,
      consequence: `A stack deployed from it has ${has} MB, and so too little CPU for ${plural(nodes.length, 'node')}. A pass that nears its deadline decides, and then does nothing.`,
      advice: 'Add this, and deploy again',
      fix: `params:\n  memorySize: ${needs}`,
    },
  ];
};
