import { Situation } from './situations.ts';

/** Label values on which a careless comparison differs from Go's 64-bit integers. */
const SIZES = ['4', '007', '9007199254740993', '9007199254740993', '9223372036854775808', '2.5', 'xl'];
const BOUNDS = ['5', '05', '4.5', '1e3', '0x10', '9007199254740992', '9007199254740994', '9223372036854775808'];

/** A situation that leans on odd numbers, volumes on one node, ReadWriteOncePod and the beta storage class. */
export class RuleSituation extends Situation {
  last(kind) {
    return this.objects.findLast(([it]) => it === kind)[1];
  }

  addNode(name, i) {
    super.addNode(name, i);
    Object.assign(this.last('Node').metadata.labels, { size: this.random.pick(SIZES), 'lvm.test/node': name });
  }

  requirement() {
    return { key: 'size', operator: this.random.pick(['Gt', 'Lt']), values: [this.random.pick(BOUNDS)] };
  }

  boundClaim(namespace) {
    const { random } = this;
    const before = this.objects.length;
    const name = super.boundClaim(namespace);
    if (this.objects.length === before) return name;
    const [volume, claim] = [this.last('PersistentVolume'), this.last('PersistentVolumeClaim')];
    if (random.chance(0.5)) for (const { spec } of [volume, claim]) spec.accessModes = ['ReadWriteOncePod'];
    if (random.chance(0.5)) {
      const matchExpressions = [{ key: 'lvm.test/node', operator: 'In', values: this.someOf(this.nodes) }];
      volume.spec.nodeAffinity = { required: { nodeSelectorTerms: [{ matchExpressions }] } };
    }
    return name;
  }

  unboundClaim(namespace) {
    const name = super.unboundClaim(namespace);
    const { metadata, spec } = this.last('PersistentVolumeClaim');
    metadata.annotations = { 'volume.beta.kubernetes.io/storage-class': spec.storageClassName };
    spec.storageClassName = undefined;
    return name;
  }

  /** Most of the other rules are taken off, so that these often decide. */
  probeFor(i) {
    const { random } = this;
    const pod = super.probeFor(i);
    const { spec, metadata } = pod;
    const nodeSelectorTerms = random.times(random.int(1, 2), () => ({ matchExpressions: [this.requirement()] }));
    const nodeAffinity = this.maybe(0.4, () => ({
      requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms },
    }));
    Object.assign(spec, { affinity: { nodeAffinity }, topologySpreadConstraints: undefined, nodeSelector: undefined });
    if (spec.volumes.length || random.chance(0.3)) return pod;
    const inUse = this.objects.flatMap(([kind, it]) =>
      kind === 'Pod' && it.metadata.namespace === metadata.namespace ? it.spec.volumes : [],
    );
    const persistentVolumeClaim =
      inUse.length && random.chance(0.7)
        ? random.pick(inUse).persistentVolumeClaim
        : { claimName: this.boundClaim(metadata.namespace) };
    spec.volumes = [{ name: 'data', persistentVolumeClaim }];
    return pod;
  }
}
