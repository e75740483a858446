# Deploys what `lowtide package` wrote. docs/deploying.md is the manual.

terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "~> 6.0" }
  }
}

variable "package" {
  description = "The folder that `lowtide package` wrote"
  type        = string
}

variable "bucket" {
  description = "An existing S3 bucket in the cluster's region, for the functions' code"
  type        = string
}

locals {
  packaged  = jsondecode(file("${var.package}/cloudformation-template-update-stack.json"))
  functions = { for id, it in local.packaged.Resources : id => it if it.Type == "AWS::Lambda::Function" }
  zips      = { for id, it in local.functions : id => "${var.package}/${basename(it.Properties.Code.S3Key)}" }

  # The dead-letter queue admits only rules that are named after the stack, so it must have this name.
  stack = trimsuffix(local.functions.ReconcileLambdaFunction.Properties.FunctionName, "-reconcile")

  # The packaged template, with its code in your bucket and without the bucket that Serverless would fill.
  template = merge(local.packaged, {
    Outputs = { for id, it in local.packaged.Outputs : id => it if !startswith(id, "Serverless") }
    Resources = merge(
      { for id, it in local.packaged.Resources : id => it if !startswith(id, "Serverless") },
      { for id, it in local.functions : id => merge(it, {
        Properties = merge(it.Properties, { Code = { S3Bucket = var.bucket, S3Key = aws_s3_object.code[id].key } })
      }) },
    )
  })
}

resource "aws_s3_object" "code" {
  for_each = local.zips
  bucket   = var.bucket
  key      = "${local.stack}/${filesha256(each.value)}.zip"
  source   = each.value

  lifecycle {
    # A failed update rolls back to the old code, so that must still be there.
    create_before_destroy = true
  }
}

resource "aws_cloudformation_stack" "lowtide" {
  name          = local.stack
  template_body = jsonencode(local.template)
  capabilities  = ["CAPABILITY_IAM"]
}

output "table" {
  description = "For --table or LOWTIDE_TABLE"
  value       = aws_cloudformation_stack.lowtide.outputs["TableName"]
}
