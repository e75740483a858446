import type * as ec2 from '@aws-sdk/client-ec2';
import {
  CreateLaunchTemplateCommand,
  CreateLaunchTemplateVersionCommand,
  DescribeLaunchTemplateVersionsCommand,
  EC2Client,
} from '@aws-sdk/client-ec2';
import { isEqual } from 'es-toolkit';
import { whyUnsuitable } from '../../../core/groups/family/blueprint.ts';
import type { LaunchTemplate } from '../../../core/model/catalog.ts';
import { MARKETS } from '../../../core/model/family-names.ts';
import { pickBy } from '../../../core/support/collections.ts';
import { InputError } from '../../../core/support/errors.ts';
import { decode } from '../user-data/encodings.ts';
import { loosenUserData } from '../user-data/loosen.ts';
import { versionQuery } from './catalog.ts';
import { CLIENT_SETTINGS } from './client-settings.ts';
import { toLaunchTemplate } from './convert-catalog.ts';

/** The one place that writes a launch template. Only the command calls it, with the user's own rights. */

/** EKS and eksctl tag instances as their node group's, which these are not. */
const isOwnTag = ({ Key = '' }: { Key?: string }) => !/^(eks:|aws:|(alpha\.)?eksctl\.io\/nodegroup)/.test(Key);

/** The version's data, without what suits only its own types and market. Throws if that cannot be had. */
export async function copyForAnyType(version: ec2.LaunchTemplateVersion): Promise<ec2.RequestLaunchTemplateData> {
  const { InstanceRequirements, InstanceMarketOptions, CpuOptions, InstanceType, ...data } =
    version.LaunchTemplateData ?? {};
  const copy = {
    ...data,
    UserData: data.UserData && loosenUserData(data.UserData),
    TagSpecifications: data.TagSpecifications?.map((it) => ({ ...it, Tags: it.Tags?.filter(isOwnTag) })).filter(
      ({ Tags }) => Tags?.length,
    ),
  };
  const [before, after] = [
    await toLaunchTemplate(version),
    await toLaunchTemplate({ ...version, LaunchTemplateData: copy }),
  ];
  const refuse = (why: string) => new InputError(`The launch template ${before.id} ${why}, so no copy was made.`);
  const isKnown =
    before.userData?.family === 'bottlerocket' ||
    /\bNodeConfig\b/.test(decode(Buffer.from(data.UserData ?? '', 'base64')));
  if (!isKnown) throw refuse('has user data of neither AL2023 nor Bottlerocket');
  if (!data.ImageId || !data.IamInstanceProfile) throw refuse('names no image or no instance profile');
  const flaw = whyUnsuitable(after, MARKETS);
  if (flaw) throw refuse(`${flaw} in a way that must be taken out by hand`);
  const kept = ({ userData }: LaunchTemplate) => [
    userData?.taints,
    userData?.unknown,
    pickBy(userData?.labels ?? {}, (_, key) => !/capacity|sourceLaunch/i.test(key)),
  ];
  if (!isEqual(kept(before), kept(after))) throw refuse('has user data that could not be edited safely');
  return copy as ec2.RequestLaunchTemplateData;
}

/** Makes the copy, or a new version of it if the source has moved on. */
export async function saveCopy(source: string, name: string): Promise<{ id: string; changed: boolean }> {
  const client = new EC2Client(CLIENT_SETTINGS);
  const describe = async (reference: string) => {
    const { LaunchTemplateVersions = [] } = await client.send(
      new DescribeLaunchTemplateVersionsCommand(versionQuery(reference)),
    );
    return LaunchTemplateVersions[0];
  };
  const [version, latest] = await Promise.all([
    describe(source),
    describe(`name/${name}:$Latest`).catch((error) =>
      /NotFound/.test(error.name) ? undefined : Promise.reject(error),
    ),
  ]);
  if (!version) throw new InputError(`The launch template ${source} was not found.`);
  const VersionDescription = `Lowtide's copy of ${version.LaunchTemplateId}:${version.VersionNumber}`;
  if (latest && !latest.VersionDescription?.startsWith("Lowtide's copy"))
    throw new InputError(`The launch template ${name} is not Lowtide's copy. Give choose.launchTemplate another name.`);
  if (latest?.VersionDescription === VersionDescription) return { id: latest.LaunchTemplateId ?? '', changed: false };
  const input = { LaunchTemplateName: name, VersionDescription, LaunchTemplateData: await copyForAnyType(version) };
  const made = latest
    ? (await client.send(new CreateLaunchTemplateVersionCommand(input))).LaunchTemplateVersion
    : (await client.send(new CreateLaunchTemplateCommand(input))).LaunchTemplate;
  return { id: made?.LaunchTemplateId ?? '', changed: true };
}
