"""The CDK app: the environment of cdk.json that is chosen with `-c environment=NAME`. See docs/deploy.md."""

import json
import os
import sys

from daybell.domain.errors import ConfigError
from stacks.environment_settings import read_deployments


def main() -> None:
    deployments = read_deployments(json.loads(os.environ.get("CDK_CONTEXT_JSON", "{}")))

    # Imported late: the CDK takes seconds to load, and a mistake in the settings should be reported at once.
    from stacks.synthesize import synthesize

    synthesize(deployments)


if __name__ == "__main__":
    try:
        main()
    except ConfigError as error:
        sys.exit(str(error))
