# Install with `--values lowtide.yaml`. That file's keys have no defaults here, since the chart copies them to a ConfigMap.

# For `params.forwarder: pod`. These are not keys of lowtide.yaml, so give them with --set or in a second file.
forwarder:
  image: ""
  # With IRSA, the stack's PodForwarderRoleArn output. Pod Identity needs none.
  roleArn: ""
