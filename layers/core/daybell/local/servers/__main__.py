"""Installs the servers that the demo and the tests need. Prints nothing if they are already installed."""

import argparse
import sys

from daybell.local.servers import apt
from daybell.local.servers.errors import ServerError
from daybell.local.servers.programs import NO_ACTIVEMQ, find_activemq, find_mongod, find_node


def _install_servers() -> None:
    find_mongod()
    if find_activemq() is None:
        apt.try_install("activemq")
    if find_activemq() is None:
        print(NO_ACTIVEMQ, file=sys.stderr)
        print("Until then the demo and dev use an in-process queue. The tests need it.", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m daybell.local.servers", description=__doc__)
    parser.add_argument("program", nargs="?", choices=["node"], help="get Node instead, and print its folder")
    try:
        if parser.parse_args().program == "node":
            print(find_node())
        else:
            _install_servers()
    except ServerError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
