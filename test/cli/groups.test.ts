import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { replica, Scene } from '../support/builders.ts';
import { addCatalogue } from '../support/catalogue.ts';
import { lowtide, scratch } from '../support/cli.ts';

function groups(...flags) {
  const scene = new Scene().pool('apps', { type: 'r5.2xlarge', nodes: 4, labels: { team: 'shop' } });
  addCatalogue(scene.aws);
  for (const i of [1, 2, 3, 4]) scene.running(`web-${i}`, `apps-${i}`, replica('web', { requests: { cpu: '7' } }));
  return lowtide(['groups', 'cluster.json', 'aws.json', ...flags], { cwd: scratch(scene.files()) });
}

test('gives the saving and the groups, as Terraform or for eksctl', async () => {
  const { stdout } = await groups();
  expect(stdout).toContain(`# apps: saves $${Math.round(32 * 0.063 * 730) - Math.round(32 * 0.038 * 730)} a month`);
  expect(stdout).toContain('resource "aws_eks_node_group" "lowtide_apps-c6a-4xlarge"');
  expect(parse((await groups('--format', 'eksctl')).stdout).managedNodeGroups).toMatchObject([
    { instanceTypes: expect.arrayContaining(['c6a.4xlarge']), labels: { team: 'shop' } },
  ]);
});
