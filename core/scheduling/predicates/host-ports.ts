import type { HostPort, PodSpec } from '../../model/pod.ts';
import { cached, upsert } from '../../support/collections.ts';
import type { Host, PodClass } from '../host.ts';
import type { Predicate } from './predicate.ts';

const ANY_ADDRESS = '0.0.0.0';

const portKey = ({ port, protocol }: HostPort) => `${port}/${protocol}`;

const addressesByPort = cached((spec: PodSpec) => {
  const addresses = new Map<string, Set<string>>();
  for (const it of spec.hostPorts) upsert(addresses, portKey(it), () => new Set()).add(it.ip);
  return addresses;
});

function clashOf(spec: PodSpec, other: PodSpec): HostPort | undefined {
  if (!other.hostPorts.length) return undefined;
  return spec.hostPorts.find((it) => {
    const used = addressesByPort(other).get(portKey(it));
    return used && (it.ip === ANY_ADDRESS || used.has(ANY_ADDRESS) || used.has(it.ip));
  });
}

export const portsClash = (a: PodSpec, b: PodSpec): boolean => clashOf(a, b) !== undefined;

const taken = ({ spec }: PodClass, host: Host): HostPort | undefined =>
  Array.from(host.pods.keys(), (other) => clashOf(spec, other.spec)).find(Boolean);

export const hostPorts: Predicate = {
  room(podClass, host) {
    if (!podClass.spec.hostPorts.length) return Infinity;
    return taken(podClass, host) ? 0 : 1;
  },
  explain: (podClass, host) => `host port ${taken(podClass, host)?.port} is taken`,
};
