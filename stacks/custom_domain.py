"""Serves the API under the team's own domain, beside its execute-api address."""

from aws_cdk import aws_apigatewayv2 as gateway
from aws_cdk import aws_route53 as route53
from constructs import Construct

from .environment_settings import Domain


class CustomDomain(Construct):
    def __init__(self, scope: Construct, *, domain: Domain, stage: gateway.CfnStage) -> None:
        super().__init__(scope, "Domain")
        configuration = gateway.CfnDomainName.DomainNameConfigurationProperty(
            certificate_arn=domain.certificate_arn, endpoint_type="REGIONAL", security_policy="TLS_1_2"
        )
        name = gateway.CfnDomainName(
            self, "Name", domain_name=domain.name, domain_name_configurations=[configuration]
        )
        gateway.CfnApiMapping(self, "Mapping", api_id=stage.api_id, domain_name=name.ref, stage=stage.ref)
        self.target = name.attr_regional_domain_name
        if domain.hosted_zone_id:
            alias = route53.CfnRecordSet.AliasTargetProperty(
                dns_name=self.target, hosted_zone_id=name.attr_regional_hosted_zone_id
            )
            route53.CfnRecordSet(
                self,
                "Record",
                hosted_zone_id=domain.hosted_zone_id,
                name=domain.name,
                type="A",
                alias_target=alias,
            )
