import { AZ_REBALANCE } from '../../../groups/az-rebalance.ts';
import { NODEGROUP_TAG } from '../../../model/names.ts';
import { formatAmount } from '../../../model/quantity.ts';
import { sortBy } from '../../../support/collections.ts';
import { sh } from '../../../support/quoting.ts';
import { listOf } from '../../../support/text.ts';
import type { Check } from '../examination.ts';
import { onGroup } from '../fixes.ts';

/** Families of one size differ by a few percent in memory. */
const SAME_SIZE_WITHIN = 1.2;

export const azRebalance: Check = ({ pools, config }) =>
  pools
    .filter(({ group }) => group.zones.length > 1 && !group.suspended.includes(AZ_REBALANCE))
    .map(({ name, group, settings }) => {
      const setting = settings.keepAzRebalance ? 'keepAzRebalance' : config.observeOnly && 'observeOnly';
      return {
        code: 'AzRebalance',
        object: `Pool ${name}`,
        consequence: `It spans ${group.zones.length} zones with AZRebalance on, so AWS terminates busy nodes to even them out. ${setting ? `Lowtide leaves it on while ${setting} is set.` : 'Lowtide suspends it in its first pass.'}`,
        advice: 'To suspend it now',
        fix: `${onGroup('suspend-processes', name)} --scaling-processes ${AZ_REBALANCE}`,
      };
    });

export const unequalSizes: Check = ({ pools }) =>
  pools
    .filter(({ family }) => !family)
    .flatMap(({ name, template, group }) => {
      const types = sortBy(template?.byType ?? [], ([, { allocatable }]) => [
        allocatable.cpu ?? 0,
        allocatable.memory ?? 0,
      ]);
      const [smallest, { allocatable: least = {} } = {}] = types[0] ?? [];
      const unlike = types.filter(([, { allocatable }]) =>
        ['cpu', 'memory'].some((it) => {
          const ratio = (allocatable[it] ?? 0) / (least[it] ?? 0);
          return Math.max(ratio, 1 / ratio) > SAME_SIZE_WITHIN;
        }),
      );
      if (!unlike.length) return [];
      const { cpu = 0, memory = 0 } = template?.shape.allocatable ?? {};
      const Overrides = types.filter((it) => !unlike.includes(it)).map(([InstanceType]) => ({ InstanceType }));
      const [, id = '', Version] = /^(.*):([^:]*)$/.exec(group.options[0]?.template ?? '') ?? [];
      const LaunchTemplateSpecification = id.startsWith('name/')
        ? { LaunchTemplateName: id.slice('name/'.length), Version }
        : { LaunchTemplateId: id, Version };
      const policy = JSON.stringify({ LaunchTemplate: { LaunchTemplateSpecification, Overrides } });
      return {
        code: 'UnequalSizes',
        object: `Pool ${name}`,
        consequence: `It mixes ${smallest} with ${listOf(unlike.map(([type]) => type))}. AWS chooses the type, so Lowtide counts on ${formatAmount('cpu', cpu)} CPU and ${formatAmount('memory', memory)} a node, and may launch more than the pods need.`,
        advice: 'Keep the types of one size, and give the others a group of their own',
        fix:
          NODEGROUP_TAG in group.tags
            ? `# EKS owns this group, and a node group's types cannot change. Make a new one with:\ninstanceTypes: [${Overrides.map((it) => it.InstanceType).join(', ')}]`
            : onGroup('update-auto-scaling-group', name) + sh` --mixed-instances-policy ${policy}`,
      };
    });
