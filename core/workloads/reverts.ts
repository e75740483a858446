import { formatDuration, MINUTE } from '../model/duration.ts';
import { objectKey, qualifiedName } from '../model/pod.ts';
import { type Reason, reason } from '../model/reason.ts';
import type { GitOps, SleeperKind } from '../model/sleeper.ts';

/** No pipeline deploys this often, so a controller is reverting the field. */
const FIGHT = { reverts: 5, within: 10 * MINUTE, retryAfter: 5 * MINUTE, forgetAfter: 30 * MINUTE };

/** An object with a field that Lowtide holds. */
export interface Contested {
  readonly kind: SleeperKind | 'HorizontalPodAutoscaler';
  readonly namespace: string;
  readonly name: string;
  readonly gitOps?: GitOps;
}

const FIELDS: Record<Contested['kind'], readonly [group: string, pointer: string]> = {
  HorizontalPodAutoscaler: ['autoscaling', '/spec/minReplicas'],
  Deployment: ['apps', '/spec/replicas'],
  StatefulSet: ['apps', '/spec/replicas'],
  Rollout: ['argoproj.io', '/spec/replicas'],
  CronJob: ['batch', '/spec/suspend'],
  ScaledObject: ['keda.sh', '/metadata/annotations/autoscaling.keda.sh~1paused-replicas'],
};

/** How to have its GitOps controller leave the field alone. */
export function gitOpsAdvice({ kind, gitOps }: Contested): string {
  const [group, pointer] = FIELDS[kind];
  // On a workload, IfNotPresent would stop every deploy.
  const inKustomization = /Autoscaler|ScaledObject/.test(kind)
    ? `annotate the ${kind === 'ScaledObject' ? kind : 'HPA'} kustomize.toolkit.fluxcd.io/ssa: IfNotPresent`
    : `take ${pointer.slice(1).replace('/', '.')} out of the manifest`;
  const fixes = {
    argocd: `In the Argo CD Application, add ignoreDifferences: [{group: ${group}, kind: ${kind}, jsonPointers: [${pointer}]}] and the sync option RespectIgnoreDifferences=true.`,
    flux: `In the Flux HelmRelease, add driftDetection.ignore: [{paths: [${pointer}], target: {kind: ${kind}}}]; in a Kustomization, ${inKustomization}.`,
  };
  return gitOps ? fixes[gitOps] : Object.values(fixes).join(' ');
}

/** The times of the reverts that still count. */
export const recentReverts = (reverts: readonly number[], now: number): number[] =>
  reverts.filter((at) => now - at < FIGHT.forgetAfter);

const isFight = (reverts: readonly number[]) =>
  reverts.length >= FIGHT.reverts && (reverts.at(-1) ?? 0) - (reverts.at(-FIGHT.reverts) ?? 0) < FIGHT.within;

/** Call it once the field has really been written. A fight stays one for as long as each write is undone. */
export const withWrite = (reverts: readonly number[], now: number): number[] =>
  isFight(reverts) ? reverts.map(() => now) : [...reverts, now].slice(-FIGHT.reverts);

export function keepsReverting(object: Contested, consequence = ''): Reason {
  const isFloor = object.kind === 'HorizontalPodAutoscaler';
  const what = isFloor ? `minReplicas of ${qualifiedName(object)}` : `the sleep of ${objectKey(object)}`;
  const message = `Something keeps reverting ${what}${consequence}. ${gitOpsAdvice(object)}`;
  return reason(isFloor ? 'FloorReverted' : 'SleepReverted', message);
}

/** Says so if something keeps reverting the field, and when it may next be put back. */
export function fightOver(object: Contested, reverts: readonly number[]): { why: Reason; retryAt: number } | undefined {
  if (!isFight(reverts)) return undefined;
  const why = keepsReverting(object, `, so it is put back only every ${formatDuration(FIGHT.retryAfter)}`);
  return { why, retryAt: (reverts.at(-1) ?? 0) + FIGHT.retryAfter };
}
