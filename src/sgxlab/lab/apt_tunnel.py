"""Lets apt in a build's VM, whose own packets go nowhere, download through the controller's SSH session."""

from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from sgxlab.lab.toolchain import debian_mirror

_PORTS_IN_THE_VM = {"http": 3128, "https": 3129}


def tunnel_variables() -> dict[str, object]:
    """Ansible's variables. The tunnel ends at the controller's proxy if it uses one; otherwise ssh is the proxy."""
    own_proxies = {} if proxy_bypass(urlsplit(debian_mirror()).netloc) else getproxies()
    forwards, proxies = [], {}
    for scheme, port in _PORTS_IN_THE_VM.items():
        entrance = f"127.0.0.1:{port}"
        if address := own_proxies.get(scheme):
            proxy = urlsplit(address if "://" in address else f"http://{address}")
            login, at, endpoint = proxy.netloc.rpartition("@")
            forwards.append(f"-R {entrance}:{endpoint if proxy.port else f'{endpoint}:80'}")
            proxies[f"{scheme}_proxy"] = f"{proxy.scheme}://{login}{at}{entrance}"
        else:
            forwards.append(f"-R {entrance}")
            proxies[f"{scheme}_proxy"] = f"socks5h://{entrance}"
    return {"ansible_ssh_extra_args": " ".join(forwards), "sgxlab_proxies": proxies}
