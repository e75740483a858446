/** The Query protocol of Auto Scaling and EC2, so that the real SDK can talk to the simulated account. */

const NUMBERS = /^(DesiredCapacity|MaxRecords|MaxResults|Min|Max)$/;
const BOOLEANS = /^(ShouldDecrementDesiredCapacity|ProtectedFromScaleIn|HonorCooldown|ResolveAlias)$/;

/** EC2 names lists on the wire unlike in its SDK. */
const EC2_INPUTS = {
  Filter: 'Filters',
  Value: 'Values',
  LaunchTemplateVersion: 'Versions',
  InstanceType: 'InstanceTypes',
  ImageId: 'ImageIds',
  ArchitectureType: 'ArchitectureTypes',
};
const EC2_OUTPUTS = {
  LaunchTemplateVersions: 'launchTemplateVersionSet',
  BlockDeviceMappings: 'blockDeviceMappingSet',
  InstanceTypes: 'instanceTypeSet',
  Images: 'imagesSet',
  InstanceTypeOfferings: 'instanceTypeOfferingSet',
  Subnets: 'subnetSet',
  Reservations: 'reservationSet',
  Instances: 'instancesSet',
  ReservedInstances: 'reservedInstancesSet',
  SpotPriceHistory: 'spotPriceHistorySet',
  AvailabilityZones: 'availabilityZoneInfo',
};

export function parseQuery(form, isEc2) {
  const input = {};
  for (const [path, text] of form) {
    const keys = path.split('.').filter((key) => key !== 'member');
    let target = input;
    for (const [i, written] of keys.entries()) {
      const key = /^\d+$/.test(written) ? written - 1 : (isEc2 && EC2_INPUTS[written]) || written;
      if (i === keys.length - 1)
        target[key] = NUMBERS.test(key) ? Number(text) : BOOLEANS.test(key) ? text === 'true' : text;
      else target[key] ??= /^\d+$/.test(keys[i + 1]) ? [] : {};
      target = target[key];
    }
  }
  return input;
}

const escaped = (text) => text.replace(/[<>&]/g, (character) => `&#${character.charCodeAt(0)};`);

function xmlOf(value, isEc2) {
  if (value instanceof Date) return value.toISOString();
  if (typeof value !== 'object') return escaped(String(value));
  const nameOf = (key) => {
    if (Array.isArray(value)) return isEc2 ? 'item' : 'member';
    return isEc2 ? (EC2_OUTPUTS[key] ?? key[0].toLowerCase() + key.slice(1)) : key;
  };
  const present = Object.entries(value).filter(([, item]) => item !== undefined);
  return present.map(([key, item]) => `<${nameOf(key)}>${xmlOf(item, isEc2)}</${nameOf(key)}>`).join('');
}

export const queryReply = (action, output, isEc2) =>
  `<${action}Response>${isEc2 ? xmlOf(output, true) : `<${action}Result>${xmlOf(output, false)}</${action}Result>`}</${action}Response>`;

export function queryError(Code, Message, isEc2) {
  const error = xmlOf({ Error: { Code, Message } }, false);
  return isEc2 ? `<Response><Errors>${error}</Errors></Response>` : `<ErrorResponse>${error}</ErrorResponse>`;
}
