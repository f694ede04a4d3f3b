import pytest

from hsdaemon.config.recording import Recording
from hsdaemon.service.remote import _Server


@pytest.mark.parametrize(
    ("hosts", "listens_on", "admitted"),
    [
        ([], "127.0.0.1", ["127.0.0.1"]),
        (["192.0.2.0/28"], "0.0.0.0", ["127.0.0.1", "192.0.2.7"]),
    ],
)
def test_only_this_machine_and_listed_hosts_are_admitted(hosts, listens_on, admitted):
    with _Server(Recording(remote_hosts=hosts), None) as server:
        assert server.server_address[0] == listens_on
        callers = ["127.0.0.1", "192.0.2.7", "192.0.2.99"]
        assert [host for host in callers if server.verify_request(None, (host, 1))] == admitted
