import { createServer } from 'node:http';
import { expect, it, onTestFinished } from 'vitest';
import { lowtide, scratch } from '../support/cli.ts';
import { listen } from '../support/wait.ts';

it.each([
  [undefined, 'eu-west-1'],
  ['us-west-2', 'us-west-2'],
])('with AWS_REGION %s and a region in the config, the table is looked for in %s', async (AWS_REGION, region) => {
  const config = 'cluster: demo\nparams: { region: eu-west-1 }';
  const regions = new Set();
  const server = createServer(({ headers }, response) => {
    regions.add(/\/([\w-]+)\/dynamodb\//.exec(headers.authorization)[1]);
    response.writeHead(400).end('{"__type":"ResourceNotFoundException"}');
  });
  const env = { AWS_REGION, AWS_ENDPOINT_URL: `http://127.0.0.1:${await listen(server)}` };
  onTestFinished(() => server.close());
  await lowtide(['report', '--table', 'lowtide'], { cwd: scratch({ 'lowtide.yaml': config }), env });
  expect([...regions]).toEqual([region]);
});
