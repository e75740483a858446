import type { InstanceType } from '../../model/catalog.ts';
import { describeDevices, devicesOfType, statedDevices } from '../../model/devices.ts';
import { memberLabels } from '../family/labels.ts';
import type { Declaration } from './declaration.ts';
import { fromTags } from './group-tags.ts';
import { fromImage } from './image.ts';
import { typeAttachments, typeDevices, typeLabels } from './instance-type.ts';
import { kubeletAmounts } from './kubelet.ts';
import { fromLaunchTemplate } from './launch-template.ts';
import type { Layer } from './layer.ts';
import { eksLabels, fromNodeGroup } from './node-group.ts';
import { earlierDevices, fromEarlierNodes, fromNodes, type Witnesses } from './nodes.ts';
import type { Surroundings } from './surroundings.ts';
import { fromUserData, impliedByUserData } from './user-data.ts';

function regionLabels({ group }: Declaration): Layer {
  const region = /^[a-z]+(?:-[a-z]+)+-\d+/.exec(group.zones[0] ?? '')?.[0];
  return {
    from: ['default'],
    labels: region
      ? { 'topology.kubernetes.io/region': region, 'failure-domain.beta.kubernetes.io/region': region }
      : {},
  };
}

/** Every source's word on one type of a pool, in rising rank. docs/decisions.md has the same order as a table. */
export function layersOf(
  declaration: Declaration,
  name: string,
  type: InstanceType | undefined,
  witnesses: Witnesses,
  surroundings: Surroundings,
): Layer[] {
  const configured = declaration.config?.template;
  const [earlier, image] = [fromEarlierNodes(declaration, witnesses), fromImage(declaration)];
  return [
    // Where nothing names the image, Linux is only a guess.
    ...(declaration.family ? [earlier, image] : [image, earlier]),
    regionLabels(declaration),
    eksLabels(declaration),
    ...(type ? kubeletAmounts(declaration, name, type, surroundings) : []),
    typeDevices(declaration, type),
    { from: ['instance type'], ...describeDevices(type ? devicesOfType(type, surroundings.deviceClasses) : []) },
    typeAttachments(declaration, type),
    earlierDevices(witnesses),
    fromLaunchTemplate(declaration, surroundings),
    impliedByUserData(declaration),
    fromTags(declaration, type, witnesses.sibling),
    fromNodes(witnesses),
    typeLabels(name, type),
    fromUserData(declaration),
    fromNodeGroup(declaration),
    { from: ['Lowtide'], labels: memberLabels(declaration.group.name, name) },
    { from: ['config'], ...describeDevices(statedDevices(configured?.devices)) },
    { from: ['config'], ...configured, replaces: configured?.taints && 'taints' },
  ];
}
