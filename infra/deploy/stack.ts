import type { Config } from '../../core/config/config.ts';
import { forwarderMemoryOf, memorySizeOf } from '../../core/config/function-size.ts';
import { accessEntries } from './access-entries.ts';
import { alarms } from './alarms.ts';
import { type Fragment, ref } from './cloudformation.ts';
import { readSource } from './config-source.ts';
import { dashboard } from './dashboard.ts';
import type { Params } from './params.ts';
import { podForwarder } from './pod-forwarder.ts';
import { roles } from './roles.ts';
import { table, tableName } from './table.ts';

export { readSource } from './config-source.ts';
export { stageOf } from './names.ts';
export { readParams } from './params.ts';
export { checkRoleSize } from './role-size.ts';

export const readConfig = (file?: string): Config => readSource(file).config;

const FUNCTIONS: Fragment = {
  Outputs: {
    ConsoleFunction: { Description: 'The function that takes actions', Value: ref('ConsoleLambdaFunction') },
  },
};

/** Everything in serverless.yml that depends on the config or the params. `digest` ties the functions to that config. */
export function describeStack(config: Config, params: Params, digest?: string) {
  const { cluster } = config;
  const { subnets, securityGroups, kubeconfigParameter } = params;
  const alarming = alarms(cluster, params, config.configMap !== undefined);
  const fragments = [
    FUNCTIONS,
    table(params),
    roles(config, params),
    accessEntries(config, params),
    podForwarder(cluster, params),
    alarming,
    dashboard(cluster, Object.keys(alarming.Resources ?? {})),
  ];
  const merged = (section: keyof Fragment): object => Object.assign({}, ...fragments.map((it) => it[section]));
  return {
    cluster,
    ...(params.region && { region: params.region }),
    lambdaForwarder: params.forwarder === 'lambda',
    memorySize: memorySizeOf({ ...config, params }),
    forwarderMemorySize: forwarderMemoryOf({ ...config, params }),
    tags: params.tags ?? {},
    logRetentionDays: params.logRetentionDays,
    ...(subnets && { vpc: { subnetIds: subnets, securityGroupIds: securityGroups } }),
    environment: {
      LOWTIDE_CLUSTER: cluster,
      ...(config.configMap && { LOWTIDE_CONFIG_MAP: config.configMap }),
      ...(digest && { LOWTIDE_CONFIG_DIGEST: digest }),
      LOWTIDE_TABLE: tableName(params),
      ...(kubeconfigParameter && { LOWTIDE_KUBECONFIG_PARAMETER: kubeconfigParameter }),
    },
    template: {
      Description: `Lowtide for ${cluster}`,
      Conditions: merged('Conditions'),
      Resources: merged('Resources'),
      Outputs: merged('Outputs'),
    },
  };
}
