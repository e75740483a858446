import { Command, Option } from 'commander';
import manifest from '../package.json' with { type: 'json' };

/** Every command and flag. A command's code is loaded only when it runs, so that `plan` on files starts quickly. */
export const program = new Command('lowtide')
  .description('A serverless node autoscaler for Kubernetes on AWS.')
  .version(manifest.version)
  .showSuggestionAfterError()
  .exitOverride();

const config = () => new Option('-c, --config <file>', 'the configuration (default: lowtide.yaml, if there is one)');
const kubeconfig = () => new Option('--kubeconfig <file>', 'the kubeconfig (default: as kubectl finds it)');
const table = () =>
  new Option('--table <name>', "the stack's DynamoDB table (default: found from the cluster)").env('LOWTIDE_TABLE');
const now = () => new Option('--now <time>', 'decide as if it were this ISO 8601 time');
const since = () => new Option('--since <duration>', 'how much of the record, up to 30d (default: 7d)');
const json = () => new Option('--json', 'print JSON');
const page = () =>
  new Option('-o, --output <file>', 'the HTML report (default: lowtide-report.html, and none with --json)');
const append = (value: string, earlier: string[] = []) => [...earlier, value];

const command = (usage: string, description: string, ...options: Option[]) =>
  options.reduce((it, option) => it.addOption(option), program.command(usage).description(description));

/** Reads files if it is given any, and otherwise the live cluster and account. */
const reading = (usage: string, description: string) => command(usage, description, config(), kubeconfig(), now());

const onTable = (usage: string, description: string) => command(usage, description, table(), config(), json());

reading('plan [files...]', 'Show what a pass would do, and change nothing.')
  .addOption(table())
  .addOption(json())
  .action(async (files, options) => (await import('./commands/plan.ts')).plan(files, options));

reading(
  'explain <name> [files...]',
  'Say why a pod is pending, a node is still here, a pool has its size, or a workload sleeps.',
)
  .addOption(table())
  .addOption(json())
  .action(async (name, files, options) => (await import('./commands/explain.ts')).explainCommand(name, files, options));

reading('doctor [files...]', 'Find what would keep pools from shrinking, pods from fitting or Lowtide from working.')
  .addOption(json())
  .action(async (files, options) => (await import('./commands/doctor.ts')).doctor(files, options));

command(
  'init [files...]',
  "Write a first configuration, with Cluster Autoscaler's settings if it is there.",
  kubeconfig(),
)
  .option('--cluster <name>', "the cluster's name (default: from the groups' tags)")
  .option('-o, --output <file>', 'where to write, or - for standard output', 'lowtide.yaml')
  .option('--force', 'replace the file if it exists')
  .action(async (files, options) => (await import('./commands/init.ts')).init(files, options));

reading('groups [files...]', 'Suggest the few groups that the work should have, with what they would save.')
  .addOption(new Option('--format <format>', 'how to write them').choices(['terraform', 'eksctl']).default('terraform'))
  .option('--since <duration>', "use this much of the record, from a file or else the stack's")
  .addOption(table())
  .addOption(json())
  .action(async (files, options) => (await import('./commands/groups.ts')).groupsCommand(files, options));

command(
  'template <pool>',
  "Make or refresh a copy of the source's launch template that suits any type.",
  config(),
).action(async (pool, options) => (await import('./commands/template.ts')).templateCommand(pool, options));

const simulating = (usage: string, description: string) =>
  command(usage, description)
    .option('--for <duration>', 'how long (default: until the pools settle, and 1h for a snapshot)')
    .option('--instance-type <type>', "every pool's instance type (default for a history: m5.2xlarge)")
    .option('--boot-time <duration>', 'from launch to a ready node (default: 2m)')
    .option('--cpu <quantity>', 'CPU for each job of a history that does not say')
    .option('--memory <quantity>', 'memory for each job of a history that does not say')
    .option('--pool <name>', 'the pool for each job of a history that does not say')
    .option(
      '--runner <name>',
      "only the jobs of this runner label or group, or all (default: one's own); repeatable",
      append,
    )
    .option('--queue <name>', 'the same for a queue', append)
    .option('--since <duration>', 'only the latest jobs (default: 92d of a history, and 7d of the record)')
    .addOption(new Option('--dates <order>', 'how a CSV means 06/10/2026').choices(['dmy', 'mdy']));

simulating('simulate [files...]', 'Run the real pass on a virtual clock over a scenario, a job history or a snapshot.')
  .option('-c, --config <file>', 'a configuration; repeat it to compare several', append)
  .addOption(page())
  .option('--now <time>', 'when a dump was taken')
  .option('--record <file>', 'also write the record that report reads')
  .addOption(json())
  .action(async (files, options) => (await import('./commands/simulate.ts')).simulate(files, options));

command(
  'report [file]',
  'Replay the recorded work, and set what Lowtide would have done beside what happened.',
  since(),
  config(),
  table(),
)
  .option('--by <what>', 'share out the cost by "namespace", or by this label of the namespace')
  .option('--namespaces <file>', "for a label: kubectl's list of the namespaces (default: the live cluster's)")
  .option('--csv', 'with --by: print CSV')
  .addOption(kubeconfig())
  .addOption(page())
  .addOption(json())
  .action(async (file, options) => (await import('./commands/report.ts')).report(file, options));

simulating(
  'tune [files...]',
  'Run a job history or the record under a range of settings, and show what each wait costs.',
)
  .addOption(config())
  .addOption(table())
  .option('--wait <duration>', "the mean wait to give the YAML for (default: half of today's)")
  .addOption(page())
  .addOption(json())
  .action(async (files, options) => (await import('./commands/tune.ts')).tune(files, options));

command(
  'snapshot',
  'Save the cluster and its groups to one file, without environments or secrets.',
  config(),
  kubeconfig(),
)
  .option('-o, --output <file>', 'write here instead of to standard output')
  .action(async (options) => (await import('./commands/snapshot.ts')).snapshot(options));

command('schedule', 'Show the windows of the coming week.', config(), now(), json()).action(async (options) =>
  (await import('./commands/schedule.ts')).scheduleCommand(options),
);

command(
  'run',
  'Run passes from this terminal: on an interval, and at once when pods are pending.',
  config(),
  kubeconfig(),
)
  .addOption(table())
  .option('--record <file>', 'only observe, with no table, and keep the record in this file')
  .option('--create-table', 'create the table if it is missing')
  .option('--interval <duration>', 'time between full passes', '60s')
  .option('--listen <host:port>', 'serve Prometheus metrics here')
  .option('--once', 'run one pass and exit')
  .option('--dry-run', 'record decisions and change nothing')
  .action(async (options) => (await import('./commands/run.ts')).run(options));

const request = async (action: string, fields: object) =>
  (await import('./commands/request.ts')).request(action, fields);

const all = () => new Option('--all', 'every Lowtide in the account and region');
const listen = () => new Option('--listen <host:port>', 'serve Prometheus metrics here');

onTable('status', 'Show the pools, pauses, holds and warnings as of the last pass.')
  .addOption(all())
  .action(async (options) =>
    options.all ? (await import('./commands/status-all.ts')).statusOfAll(options) : request('status', options),
  );

command(
  'metrics',
  'Give Prometheus text for the last pass. --table takes several, with commas.',
  table(),
  config(),
  all(),
  listen(),
).action(async (options) => (await import('./commands/metrics.ts')).metricsCommand(options));

onTable('history', 'Show the latest decisions.')
  .option('--pool <name>', 'only this pool')
  .option('--namespace <name>', "only what concerns this namespace's pods and workloads")
  .option('--node <name>', 'only this node')
  .option('--since <duration>', 'how far back (default: 24h)')
  .option('--limit <count>', 'how many at most (default: 50)', Number)
  .action((options) => request('history', options));

onTable('reconcile', 'Have the deployed stack run a pass now.').action((options) => request('reconcile', options));

onTable('scale <pool> <size>', 'Hold a pool at a size for a time. Shrinking still drains safely.')
  .option('--for <duration>', 'how long; 0s ends a hold (default: 1h)')
  .action((pool, size, options) =>
    request('scale', { ...options, pool, size: /^\d+$/.test(size) ? Number(size) : size }),
  );

onTable('prewarm <id>', 'Reserve room for pods that are about to come. The same id counts once.')
  .requiredOption('--pods <count>', 'how many', Number)
  .option('--pool <name>', 'in this pool')
  .option('--cpu <quantity>', 'CPU for each')
  .option('--memory <quantity>', 'memory for each')
  .option('--within <duration>', 'when the reservation expires (default: 5m)')
  .option('--namespace <name>', 'their namespace, whose defaults then apply')
  .option('--labels <key=value,...>', 'only pods with these labels use it up')
  .action((id, options) => request('prewarm', { ...options, id }));

onTable('pause [scope]', 'Stop all changes, or with "scale-down" only those. Closed nodes are reopened.')
  .option('--for <duration>', 'how long (default: until resumed)')
  .action((scope, options) => request('pause', { ...options, scope }));

for (const [action, does] of Object.entries({ wake: 'Keep a namespace awake', sleep: 'Put a namespace to sleep' })) {
  onTable(`${action} <namespace>`, `${does} for a time, whatever the calendar says.`)
    .option('--for <duration>', 'how long; 0s goes back to the calendar (default: 2h)')
    .action((namespace, options) => request(action, { ...options, namespace }));
}

onTable('resume [scope]', 'End a pause.').action((scope, options) => request('resume', { ...options, scope }));

onTable('drill <pool>', 'Have the deployed stack launch and remove one node for a test pod, and time each step.')
  .addOption(kubeconfig())
  .option('--namespace <name>', "the test pod's namespace", 'default')
  .option('--yes', 'do not ask first')
  .action(async (pool, options) => (await import('./commands/drill.ts')).drillCommand(pool, options));

command(
  'release',
  'Pause Lowtide, remove its taints, annotations and protections, and restore what it changed.',
  config(),
  kubeconfig(),
)
  .addOption(table())
  .action(async (options) => (await import('./commands/release.ts')).releaseCommand(options));

const onStack = (usage: string, description: string) =>
  command(
    usage,
    description,
    new Option('-c, --config <file>', 'the configuration (default: lowtide.yaml)').env('LOWTIDE_CONFIG'),
  ).option('--param <key=value>', "override one of the configuration's params; may be repeated", append);

onStack('package', "Write the stack's template and zips. It needs no network.")
  .option('-o, --output <folder>', "where to write (default: the stack's name)")
  .action(async (options) => (await import('./commands/package.ts')).packageCommand(options));

onStack('deploy', 'Check the cluster, and create or update its stack.')
  .addOption(kubeconfig())
  .option('--skip-checks', 'deploy without looking at the cluster first')
  .option('--skip-release', 'with observeOnly: do not first hand back what an acting stack has changed')
  .action(async (options) => (await import('./commands/deploy.ts')).deployCommand(options));

onStack('remove', 'Hand the cluster back as `release` does, and delete its stack. The table is kept.')
  .addOption(kubeconfig())
  .option('--skip-release', 'for a cluster that is gone')
  .action(async (options) => (await import('./commands/remove.ts')).removeCommand(options));

command(
  'kubeconfig',
  "Print a kubeconfig with the token of Lowtide's ServiceAccount, for kops and others.",
  kubeconfig(),
).action(async (options) => (await import('./commands/kubeconfig.ts')).kubeconfigCommand(options));

command(
  'forward',
  'Watch the cluster and send wake-ups to EventBridge. The in-cluster forwarder runs this.',
  kubeconfig(),
)
  .addOption(new Option('--cluster <name>', "the stack's cluster").env('LOWTIDE_CLUSTER').makeOptionMandatory())
  .action(async (options) => (await import('./commands/forward.ts')).forwardCommand(options));

/** With files these need no stack. The first two use one only if it is named, since they also try a local config. */
const OPTIONAL_STACK = ['plan', 'explain'];
const STACK_WITHOUT_FILES = ['report', 'tune', 'groups'];
const WITHOUT_STACK: Record<string, string> = {
  run: 'To only observe, give --record <file>.',
  report: 'Or give a record file.',
  tune: 'Or give a record file or a job history.',
};

for (const each of program.commands) {
  const has = (flag: string) => each.options.some(({ long }) => long === flag);
  if (has('--kubeconfig')) each.option('--context <name>', "the kubeconfig's context (default: its current one)");
  if (has('--table')) each.option('--cluster <name>', "the cluster whose stack to use (default: the config's)");
  each.hook('preAction', async () => {
    const options = each.opts();
    if (options.context) (await import('../infra/adapters/kubernetes/local-kubeconfig.ts')).useContext(options.context);

    const named = options.cluster !== undefined && each.getOptionValueSource('table') !== 'cli';
    const isLocal =
      OPTIONAL_STACK.includes(each.name()) ||
      (each.name() === 'groups' && options.since === undefined) ||
      (STACK_WITHOUT_FILES.includes(each.name()) && each.args.length > 0);
    const isNeeded = !options.table && !options.all && options.record === undefined && !isLocal;
    if (has('--table') && (named || isNeeded))
      each.setOptionValue('table', await (await import('./stacks.ts')).findTable(options, WITHOUT_STACK[each.name()]));
  });
}
