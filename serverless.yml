# One stack for the cluster that lowtide.yaml names. docs/deploying.md is the manual.
service: lowtide
configValidationMode: error

plugins:
  - ./infra/deploy/ship-config.cjs

params:
  # The config's `params` override these, and `--param` overrides both.
  default:
    forwarder: lambda

custom:
  stack: ${file(infra/deploy/variables.cjs):stack}
  delivery: &delivery
    retryPolicy: { maximumEventAge: 300, maximumRetryAttempts: 3 }
    deadLetterQueueArn: !GetAtt DeadLetters.Arn
  onFailure: &onFailure
    onFailure: { type: sqs, arn: !GetAtt DeadLetters.Arn }

provider:
  name: aws
  # The stage stands for the cluster, so that every name and export differs between clusters.
  stage: ${file(infra/deploy/variables.cjs):stage}
  region: ${self:custom.stack.region, env:AWS_REGION, 'us-east-1'}
  runtime: nodejs24.x
  architecture: arm64
  versionFunctions: false
  deploymentMethod: direct
  logRetentionInDays: ${self:custom.stack.logRetentionDays}
  vpc: ${self:custom.stack.vpc, null}
  environment: ${self:custom.stack.environment}
  stackTags: ${self:custom.stack.tags}
  tags: ${self:custom.stack.tags}

package:
  individually: true
  excludeDevDependencies: false
  patterns: ["!**"]

functions:
  reconcile:
    description: Sizes the Auto Scaling groups of ${self:custom.stack.cluster}
    handler: dist/functions/reconcile/index.handler
    package: { patterns: [dist/functions/reconcile/**] }
    # With a name or a GetAtt here, Serverless adds a DependsOn that cfn-lint objects to.
    role: !Sub ${ReconcileRole.Arn}
    memorySize: ${self:custom.stack.memorySize}
    timeout: 120
    # The retry is for what cannot be read again: a reservation or a Spot warning.
    maximumRetryAttempts: 1
    maximumEventAge: 300
    destinations: *onFailure
    events:
      - eventBridge:
          <<: *delivery
          schedule: rate(1 minute)
      - eventBridge:
          <<: *delivery
          pattern:
            source: [lowtide]
            detail-type: [Lowtide Wake, Lowtide Reservation]
            detail:
              cluster: ["${self:custom.stack.cluster}"]
      # These name no cluster, so the function drops the ones that are not its own.
      - eventBridge:
          <<: *delivery
          pattern:
            source: [aws.autoscaling]
            detail-type: [EC2 Instance Launch Unsuccessful]
      - eventBridge:
          <<: *delivery
          pattern:
            source: [aws.ec2]
            detail-type: [EC2 Spot Instance Interruption Warning, EC2 Instance Rebalance Recommendation]
      - eventBridge:
          <<: *delivery
          pattern:
            source: [aws.ec2]
            detail-type: [EC2 Instance State-change Notification]
            detail:
              state: [stopped, terminated]
      - eventBridge:
          <<: *delivery
          pattern:
            source: [aws.health]
            detail-type: [AWS Health Event]
            detail:
              service: [EC2]
              eventTypeCategory: [scheduledChange]

  console:
    description: Send {} as the test event to see the actions
    handler: dist/functions/console/index.handler
    package: { patterns: [dist/functions/console/**] }
    role: !Sub ${ConsoleRole.Arn}
    memorySize: ${self:custom.stack.memorySize}
    timeout: 120
    maximumRetryAttempts: 0
    maximumEventAge: 60

  forwarder:
    description: Watches ${self:custom.stack.cluster} and wakes the reconcile function
    handler: dist/functions/forwarder/index.handler
    package: { patterns: [dist/functions/forwarder/**] }
    role: !Sub ${ForwarderRole.Arn}
    memorySize: ${self:custom.stack.forwarderMemorySize}
    # A run ends when the next one claims the watch. The five spare minutes cover a late schedule.
    timeout: 900
    maximumRetryAttempts: 0
    maximumEventAge: 300
    destinations: *onFailure
    events:
      - eventBridge:
          <<: *delivery
          schedule: rate(10 minutes)
          enabled: ${self:custom.stack.lambdaForwarder}

resources:
  - ${file(infra/deploy/dead-letters.yml)}
  - ${self:custom.stack.template}
