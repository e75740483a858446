import type { HostPort, PodSpec } from '../../model/pod.ts';
import type { Host, PodClass } from '../host.ts';
import type { Predicate } from './predicate.ts';

const clash = (a: HostPort, b: HostPort) =>
  a.port === b.port && a.protocol === b.protocol && (a.ip === b.ip || a.ip === '0.0.0.0' || b.ip === '0.0.0.0');

export const portsClash = (a: PodSpec, b: PodSpec): boolean =>
  a.hostPorts.some((port) => b.hostPorts.some((other) => clash(port, other)));

function taken({ spec }: PodClass, host: Host): HostPort | undefined {
  const used = [...host.pods.keys()].flatMap((other) => other.spec.hostPorts);
  return spec.hostPorts.find((port) => used.some((other) => clash(port, other)));
}

export const hostPorts: Predicate = {
  room(podClass, host) {
    if (!podClass.spec.hostPorts.length) return Infinity;
    return taken(podClass, host) ? 0 : 1;
  },
  explain: (podClass, host) => `host port ${taken(podClass, host)?.port} is taken`,
};
