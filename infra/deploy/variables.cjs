// What serverless.yml reads with ${file(...)}. Serverless loads CommonJS, and tsx takes it from there to TypeScript.
const { require: load } = require('tsx/cjs/api');

const { checkRoleSize, describeStack, readConfig, readParams, readSource, stageOf } = load('./stack.ts', __filename);

/** Serverless prints an error's stack, and for a mistake in the settings the message is all that helps. */
const plainly = (resolve) => async (context) => {
  try {
    return await resolve(context);
  } catch (error) {
    if (error.name === 'InputError') error.stack = error.message;
    throw error;
  }
};

exports.stage = plainly(({ options }) => stageOf(readConfig().cluster, options.stage));

exports.stack = plainly(async ({ options, resolveConfigurationProperty }) => {
  const source = readSource();
  const written = await resolveConfigurationProperty(['params', 'default']);
  const params = readParams(written, options.param, source);
  checkRoleSize({ ...source, params });
  return describeStack(source.config, params, source.digest);
});
