import type { UserData } from '../../../core/model/user-data.ts';
import * as settings from './settings.ts';
import { fieldsOf, itemsOf, pairsOf, textOf } from './settings.ts';

function taintText(taint: unknown): string {
  const { key, value, effect } = fieldsOf(taint);
  return `${textOf(key) ?? ''}=${textOf(value) ?? ''}:${textOf(effect)}`;
}

/** A KubeletConfiguration, or a part of one. */
export function readKubeletConfig(document: unknown): UserData {
  const config = fieldsOf(document);
  return settings.merge([
    settings.taints(itemsOf(config.registerWithTaints).map(taintText)),
    settings.podLimit('maxPods', config.maxPods),
    settings.podLimit('podsPerCore', config.podsPerCore),
    settings.reserved('kubeReserved', pairsOf(config.kubeReserved)),
    settings.reserved('systemReserved', pairsOf(config.systemReserved)),
    settings.reservedCpus(config.reservedSystemCPUs),
    settings.evictionHard(pairsOf(config.evictionHard)),
  ]);
}
