import type { Config } from '../../../core/config/config.ts';
import { parseConfig } from '../../../core/config/config.ts';
import { MINUTE, SECOND } from '../../../core/model/duration.ts';
import { reconcileAndFollowUp } from '../../../core/pass/follow-up.ts';
import type { Invocation, PassReport } from '../../../core/pass/pass.ts';
import type { Ports } from '../../../core/ports.ts';
import type { SimulatedWorld } from './world.ts';

/** From a change in the cluster, through the forwarder and EventBridge, to the start of a pass. */
const EVENT_DELAY = SECOND;
const FUNCTION_TIMEOUT = 2 * MINUTE;

export interface StackOptions {
  readonly config: Config;
  /** It follows the config's ConfigMap and keeps its status in one. A simulation is of the config that it was given. */
  readonly live?: boolean;
  /** False leaves only the schedule. */
  readonly forwarder?: boolean;
  /** The ports for one invocation, for those who inject faults. */
  portsFor?(owner: string): Ports;
  readonly planner?: Invocation['planner'];
  readonly recordWriter?: Invocation['recordWriter'];
  /** The schedule's interval, if it is not the deployed one. */
  readonly every?: number;
  /** Whether the scheduled pass of this instant is known to change nothing, so that it need not be run. */
  isQuiet?(now: number): boolean;
  onPass?(report: PassReport): void;
  onError(error: unknown): void;
}

/** Stands in for the deployed stack: the schedule and the events that invoke the real pass. Returns a way to send one. */
export function deploy(world: SimulatedWorld, options: StackOptions): (light: boolean) => void {
  const { clock, cluster, account } = world;
  let invocations = 0;
  const invoke = (light: boolean): void => {
    const owner = `invocation-${++invocations}`;
    const invocation = {
      owner,
      light,
      deadline: clock.now() + FUNCTION_TIMEOUT,
      planner: options.planner,
      ...(options.live && {
        publishes: true,
        parseConfig: async (text: string, file: string) => parseConfig(text, file),
      }),
      recordWriter: options.recordWriter,
      onPass: options.onPass,
      passOn: async () => wake(false),
    };
    reconcileAndFollowUp(options.portsFor?.(owner) ?? world.ports, options.config, invocation).catch(options.onError);
  };

  let queued: { light: boolean } | undefined;
  const wake = (light: boolean): void => {
    if (queued) queued.light &&= light;
    else {
      const event = { light };
      queued = event;
      clock.at(clock.now() + EVENT_DELAY, () => {
        queued = undefined;
        invoke(event.light);
      });
    }
  };
  const tick = () => {
    if (options.isQuiet?.(clock.now())) {
      invocations++;
      world.store.noteQuietPass(clock.now());
    } else invoke(false);
    clock.at(clock.now() + (options.every ?? MINUTE), tick, true);
  };
  clock.at(clock.now(), tick);
  account.on('launchFailed', () => wake(true));
  if (options.forwarder === false) return wake;
  cluster.events.on('unschedulable', () => wake(true)).on('node', () => wake(true));
  cluster.events.on('ready', ({ metadata: { namespace = 'default' } }) => {
    if (cluster.nodes.inOrder().some(({ closure }) => closure?.awaits?.includes(namespace))) wake(false);
  });
  return wake;
}
