/** Adds a version to a group's launch template, and points the group at it. */
export function publishVersion({ records }, group) {
  const specification = group.LaunchTemplate ?? group.MixedInstancesPolicy.LaunchTemplate.LaunchTemplateSpecification;
  const versions = records.LaunchTemplateVersions.filter(
    (it) => it.LaunchTemplateId === specification.LaunchTemplateId,
  );
  records.LaunchTemplateVersions.push({ ...versions[0], VersionNumber: versions.length + 1, DefaultVersion: false });
  specification.Version = String(versions.length + 1);
}
