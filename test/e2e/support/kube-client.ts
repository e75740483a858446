import { collect, RESOURCES } from '../../../infra/adapters/kubernetes/api.ts';
import { HttpApi } from '../../../infra/adapters/kubernetes/http-api.ts';
import { Transport } from '../../../infra/adapters/kubernetes/transport.ts';
import { podOf } from '../../../infra/simulator/world/objects.ts';

const UNSCOPED =
  /^(Node|Namespace|PersistentVolume|StorageClass|CSINode|DeviceClass|ResourceSlice|\w+WebhookConfiguration)$/;

/** The administrator's hand on a test cluster. Names may be `namespace/name`; the namespace defaults to `default`. */
export class KubeClient {
  constructor(connection) {
    this.connection = connection;
    this.transport = new Transport(connection);
    this.api = new HttpApi(this.transport);
  }

  pathOf(kind, qualified = '', subresource = '') {
    const [name, namespace = 'default'] = qualified.split('/').reverse();
    const [apiVersion, plural] = RESOURCES[kind];
    const scope = UNSCOPED.test(kind) ? [] : ['namespaces', namespace];
    return `/${[apiVersion === 'v1' ? 'api' : 'apis', apiVersion, ...scope, plural, name, subresource].filter(Boolean).join('/')}`;
  }

  list(kind, options = {}) {
    return collect(this.api, kind, options, (object) => object);
  }

  get(kind, name) {
    return this.transport.json({ method: 'GET', path: this.pathOf(kind, name) }).catch((error) => {
      if (error.status !== 404) throw error;
    });
  }

  create(kind, object) {
    const { uid, creationTimestamp, ownerReferences, ...metadata } = object.metadata;
    // No controller stands behind a made-up owner, and no garbage collector runs to notice.
    const owners = ownerReferences?.map((owner) => ({ apiVersion: 'apps/v1', uid: `uid-${owner.name}`, ...owner }));
    const body = {
      ...object,
      apiVersion: RESOURCES[kind][0],
      kind,
      metadata: { ...metadata, ownerReferences: owners },
      // Builds end. The API server's own default would make each a pod that never does.
      ...(kind === 'Pod' && {
        spec: { restartPolicy: /Set$/.test(owners?.[0].kind) ? 'Always' : 'Never', ...object.spec },
      }),
    };
    return this.transport.json({
      method: 'POST',
      path: this.pathOf(kind, `${metadata.namespace ?? 'default'}/`),
      body,
    });
  }

  patch(kind, name, body, subresource = '') {
    return this.transport.json({ method: 'PATCH', path: this.pathOf(kind, name, subresource), body });
  }

  delete(kind, name, gracePeriodSeconds = 0) {
    return this.transport.json({ method: 'DELETE', path: this.pathOf(kind, name), body: { gracePeriodSeconds } });
  }

  /** Pods NAME-1, NAME-2 and so on. */
  createPods(name, count, options) {
    return Promise.all(
      Array.from({ length: count }, (_, i) =>
        this.create('Pod', podOf(`${name}-${i + 1}`, { labels: { app: name }, ...options })),
      ),
    );
  }

  createDeployment(name, replicas, { namespace = 'default', annotations = undefined, ...options } = {}) {
    const labels = { app: name };
    const template = { metadata: { labels, annotations }, spec: podOf(name, options).spec };
    return this.create('Deployment', {
      metadata: { name, namespace },
      spec: { replicas, selector: { matchLabels: labels }, template },
    });
  }

  /** The pods of an app that are not being deleted. */
  async podsOf(app) {
    const pods = await this.list('Pod', { selector: [{ key: 'app', operator: 'In', values: [app] }] });
    return pods.filter(({ metadata }) => !metadata.deletionTimestamp);
  }
}

export const isRunning = ({ status }) => status.phase === 'Running';
export const isUnschedulable = ({ status }) => status.conditions?.some(({ reason }) => reason === 'Unschedulable');
export const isClosed = ({ spec }) => spec.taints?.some(({ key }) => key === 'lowtide/closed') ?? false;
