import { once } from 'es-toolkit';
import { AWAKE_ANNOTATION, JENKINS_AGENT } from '../../model/names.ts';
import { isLive, objectKey, qualifiedName } from '../../model/pod.ts';
import type { Reason } from '../../model/reason.ts';
import { reason } from '../../model/reason.ts';
import type { Labels } from '../../model/selector.ts';
import { MATCH_NOTHING, matches } from '../../model/selector.ts';
import type { Subject } from '../../observe/sleepers.ts';
import type { Snapshot } from '../../snapshot.ts';
import { groupBy, sortBy } from '../../support/collections.ts';
import { timestamp, truncate } from '../../support/text.ts';

/** Why an object of a sleeping namespace stays awake. */

export interface Exemption {
  readonly why: Reason;
  readonly until?: number;
}

const KEEP_AWAKE = [AWAKE_ANNOTATION, 'downscaler/exclude', 'downscaler/exclude-until'];
const TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/i;

/** A time without an offset is UTC, as kube-downscaler has it. NaN if it is no time. */
function timeOf(text: string): number {
  const [, date, time = '00:00', offset = 'Z'] = TIME.exec(text) ?? [];
  return date ? Date.parse(`${date}T${time}${offset.toUpperCase()}`) : Number.NaN;
}

function byAnnotation(annotations: Labels, holder: string, now: number): Exemption[] {
  return KEEP_AWAKE.flatMap((key): Exemption[] => {
    const value = annotations[key]?.trim();
    if (value === undefined || /^false$/i.test(value)) return [];
    const said = `${key} on ${holder}`;
    if (/^true$/i.test(value)) return [{ why: reason('KeptAwake', `${said} keeps it awake.`) }];
    const until = timeOf(value);
    if (Number.isNaN(until)) {
      const message = `${said} is "${truncate(value, 40)}", which is not true, false or a time like 2026-11-27T22:00Z, so it stays awake.`;
      return [{ why: reason('Unreadable', message) }];
    }
    return until > now
      ? [{ why: reason('KeptAwake', `${said} keeps it awake until ${timestamp(until)}.`), until }]
      : [];
  });
}

/** Looks up what keeps an object awake. */
export function exemptionsIn({ namespaces, backends, services, scaledObjects, pods }: Snapshot, now: number) {
  const annotationsOf = new Map(namespaces.map(({ name, annotations }) => [name, annotations]));
  const selectors = new Map(services.map((it) => [qualifiedName(it), it.selector]));
  const backendsIn = groupBy(backends, ({ namespace }) => namespace);
  const agent = once(() => pods.find((pod) => isLive(pod) && JENKINS_AGENT in pod.labels));

  function harmOf({ object, workload }: Subject): Reason | undefined {
    const controller = object.controller ?? workload?.controller;
    if (controller)
      return reason('OwnedByOperator', `${controller} owns it and would undo any change, so it is left alone.`);
    if (!workload) return undefined;
    const { labels } = workload.template;
    const backend = backendsIn
      .get(workload.namespace)
      ?.find(({ namespace, service }) => matches(selectors.get(`${namespace}/${service}`) ?? MATCH_NOTHING, labels));
    if (backend)
      return reason(
        'ServesApiServer',
        `It serves ${backend.serves}, so requests to the API server would fail without it.`,
      );
    if (workload.name === 'keda-operator' && scaledObjects.length)
      return reason('KeptAwake', 'It is KEDA, which has to carry out the pauses of other workloads.');
    if (workload.deletesClaims)
      return reason(
        'WouldLoseData',
        'Its persistentVolumeClaimRetentionPolicy deletes its claims when it is scaled down.',
      );
    const build = !object.stopped && labels['app.kubernetes.io/component'] === 'jenkins-controller' && agent();
    return build
      ? reason('RunningJob', `It is a Jenkins controller, and waits for the agent ${qualifiedName(build)}.`)
      : undefined;
  }

  return (subject: Subject): Exemption | undefined => {
    const { object, workload } = subject;
    const wishes = [
      ...byAnnotation(annotationsOf.get(object.namespace) ?? {}, `the namespace ${object.namespace}`, now),
      ...[...new Set([object, workload ?? object])].flatMap((it) => byAnnotation(it.annotations, objectKey(it), now)),
    ];
    const harm = wishes.length ? undefined : harmOf(subject);
    return harm ? { why: harm } : sortBy(wishes, ({ until = Infinity }) => [until]).at(-1);
  };
}
