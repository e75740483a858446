import { fingerprint } from '../../../core/support/text.ts';
import { NODE_ROLE } from './roles.ts';

const TEMPLATE = `lt-${Buffer.from(fingerprint('apps')).toString('hex')}`;

/** What a stack must be deployed with for a pool to choose like the group apps. */
export const CHOOSE_PARAMS = { launchTemplates: [TEMPLATE], nodeRoles: [NODE_ROLE] };

export async function addSourceGroup(stack, spec = {}) {
  await stack.addPool({ name: 'apps', max: 0, ...spec });
  stack.account.records.LaunchTemplateVersions.at(-1).LaunchTemplateId = TEMPLATE;
  stack.account.group('apps').LaunchTemplate.LaunchTemplateId = TEMPLATE;
}
