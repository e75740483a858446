import type { CapacityBuffer, GangSpec, NamedTemplate, ProvisioningRequest } from '../../../../core/model/batch.ts';
import { SECOND } from '../../../../core/model/duration.ts';
import { parseResources } from '../../../../core/model/resources.ts';
import type { Raw } from '../schema/index.ts';
import { toTime } from './fields.ts';
import { toTemplate } from './pod-spec.ts';

const namesIn = ({ metadata: { namespace = 'default', name } }: Raw) => ({ namespace, name });

export const toGang = (raw: Raw<'PodGroup'>): GangSpec => ({ ...namesIn(raw), minMember: raw.spec?.minMember ?? 1 });

export const toNamedTemplate = (raw: Raw<'PodTemplate'>): NamedTemplate => ({
  ...namesIn(raw),
  template: toTemplate(raw.template, namesIn(raw).namespace),
});

export const toProvisioningRequest = (raw: Raw<'ProvisioningRequest'>): ProvisioningRequest => ({
  ...namesIn(raw),
  resourceVersion: raw.metadata.resourceVersion,
  createdAt: toTime(raw.metadata.creationTimestamp) ?? 0,
  className: raw.spec?.provisioningClassName ?? '',
  podSets: (raw.spec?.podSets ?? []).map(({ podTemplateRef, count }) => ({ template: podTemplateRef.name, count })),
  validFor: Number(raw.spec?.parameters?.ValidUntilSeconds) * SECOND || undefined,
  conditions: raw.status?.conditions ?? [],
});

export function toCapacityBuffer(raw: Raw<'CapacityBuffer'>): CapacityBuffer {
  const { podTemplateRef, scalableRef, replicas, percentage, limits, provisioningStrategy } = raw.spec ?? {};
  return {
    ...namesIn(raw),
    resourceVersion: raw.metadata.resourceVersion,
    template: podTemplateRef?.name,
    scalable: scalableRef,
    replicas,
    percentage,
    limits: parseResources(limits),
    strategy: provisioningStrategy,
    reported: raw.status?.replicas,
    conditions: raw.status?.conditions ?? [],
  };
}
