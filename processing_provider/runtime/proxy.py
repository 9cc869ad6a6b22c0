"""QGIS's proxy settings, for the child processes that download."""

from __future__ import annotations

from urllib.parse import quote, urlsplit

from qgis.core import QgsNetworkAccessManager
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtNetwork import QNetworkProxy, QNetworkProxyFactory, QNetworkProxyQuery


def proxy_variables() -> dict[str, str]:
    """The environment variables that pip, uv and Hugging Face's client read; none if direct."""
    manager = QgsNetworkAccessManager.instance()
    proxy = manager.fallbackProxy()
    if manager.useSystemProxy():
        query = QNetworkProxyQuery(QUrl("https://huggingface.co"))
        proxy = next(iter(QNetworkProxyFactory.systemProxyForQuery(query)), proxy)
    if not proxy.hostName():
        return {}
    scheme = "socks5h" if proxy.type() == QNetworkProxy.ProxyType.Socks5Proxy else "http"
    login = f"{quote(proxy.user(), safe='')}:{quote(proxy.password(), safe='')}@"
    address = f"{scheme}://{login if proxy.user() else ''}{proxy.hostName()}:{proxy.port()}"
    direct = ",".join(urlsplit(url).hostname or url for url in manager.noProxyList())
    variables = {"http_proxy": address, "https_proxy": address, "no_proxy": direct}
    return {spelt: value for name, value in variables.items() for spelt in (name, name.upper())}
