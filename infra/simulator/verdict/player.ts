import { hasReplacingOwner } from '../../../core/model/pod.ts';
import type { RecordedShape } from '../../../core/stored/record.ts';
import { upsert } from '../../../core/support/collections.ts';
import { type Cue, playCues } from '../scenarios/script.ts';
import { type PodOptions, podOf } from '../world/objects.ts';
import type { SimulatedWorld } from '../world/world.ts';
import { podOptionsOf } from './raw-pods.ts';
import type { NodeLife, Stretch } from './stretch.ts';
import { type Work, workIn } from './work.ts';

/** Which piece of work a pod does. Its replacements inherit it, and Lowtide does not read it. */
const PIECE = 'replay/piece';

/** Gives the simulated cluster the work that the real one was given. */
export class Player {
  private readonly world: SimulatedWorld;
  private readonly stretch: Stretch;
  private readonly work: readonly Work[];
  private readonly options = new Map<RecordedShape, Map<string | undefined, PodOptions>>();
  private readonly begun = new Set<number>();
  private submitted = 0;

  /** Puts the pods that were running at the start on their nodes. */
  constructor(world: SimulatedWorld, stretch: Stretch, nodeNames: ReadonlyMap<NodeLife, string>) {
    this.world = world;
    this.stretch = stretch;
    this.work = workIn(stretch);
    for (const [piece, { pod }] of this.work.entries()) {
      const nodeName = pod.initial && pod.node && nodeNames.get(pod.node);
      if (nodeName) this.submit(piece, nodeName);
    }
    // The cluster replaces only replicas. Any other controller would also start an evicted pod again.
    world.cluster.events.on('ended', ({ metadata }, how) => {
      const piece = Number(metadata.annotations?.[PIECE]);
      const shape = this.work[piece]?.pod.shape;
      if (how === 'evicted' && shape?.owner && !hasReplacingOwner(shape)) this.submit(piece);
    });
  }

  play(wake: (light: boolean) => void): void {
    const { start, requests } = this.stretch;
    const { store } = this.world;
    const cue = (time: number | undefined, run: () => void): Cue[] =>
      time === undefined ? [] : [{ at: Math.max(0, time - start), run }];
    const waking = (write: () => Promise<unknown>) => () => void write().then(() => wake(false));
    playCues(this.world, start, [
      ...requests.flatMap(({ item, retractedAt }) => [
        ...cue(
          item.createdAt,
          waking(() => store.post(item)),
        ),
        ...cue(
          retractedAt,
          waking(() => store.retract(item)),
        ),
      ]),
      ...this.work.flatMap(({ pod, until }, piece) => [
        ...(this.begun.has(piece) ? [] : cue(pod.createdAt, () => this.submit(piece))),
        ...cue(until, () => this.end(piece)),
      ]),
    ]);
  }

  private submit(piece: number, nodeName?: string): void {
    const { pod, duration } = this.work[piece] as Work;
    const zone = pod.node?.zone;
    const byZone = upsert(this.options, pod.shape, () => new Map<string | undefined, PodOptions>());
    const options = upsert(byZone, zone, () => podOptionsOf(pod.shape, zone));
    const annotations = { ...options.annotations, [PIECE]: String(piece) };
    const name = `${pod.name ?? pod.shape.owner?.name ?? 'pod'}-r${++this.submitted}`;
    this.begun.add(piece);
    this.world.cluster.submit(podOf(name, { ...options, annotations, nodeName }), duration);
  }

  private end(piece: number): void {
    const { cluster } = this.world;
    const mark = String(piece);
    for (const pod of cluster.all('Pod')) {
      if (pod.metadata.annotations?.[PIECE] === mark) cluster.end(pod, 'scaled-down', 0);
    }
  }
}
