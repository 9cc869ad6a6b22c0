"""Requests through QGIS's own network stack, with its proxy, certificates and time-out."""

from __future__ import annotations

from collections.abc import Mapping

from qgis.core import QgsApplication, QgsAuthMethodConfig, QgsNetworkAccessManager
from qgis.PyQt.QtCore import QEventLoop, QTimer, QUrl
from qgis.PyQt.QtNetwork import QNetworkReply, QNetworkRequest

from ..core.open_imagery.web import NO_ANSWER, Answer
from ..core.progress import Progress

LARGEST_ANSWER = 200_000_000  # bytes
TOO_LARGE = 413
Attribute = QNetworkRequest.Attribute


def send(url: str, headers: Mapping[str, str], progress: Progress) -> Answer:
    """One GET. Redirects are the caller's: QGIS would carry the headers to any host."""
    request = QNetworkRequest(QUrl(url))
    manual = QNetworkRequest.RedirectPolicy.ManualRedirectPolicy
    request.setAttribute(Attribute.RedirectPolicyAttribute, manual)
    request.setAttribute(Attribute.CacheSaveControlAttribute, False)
    for name, value in headers.items():
        request.setRawHeader(name.encode(), value.encode())

    reply, waiting, ticker = QgsNetworkAccessManager.instance().get(request), QEventLoop(), QTimer()
    reply.finished.connect(waiting.quit)
    ticker.timeout.connect(waiting.quit)
    ticker.start(100)
    try:
        while not reply.isFinished():
            progress(0)
            if reply.bytesAvailable() > LARGEST_ANSWER:
                return Answer(TOO_LARGE)
            waiting.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
        status = reply.attribute(Attribute.HttpStatusCodeAttribute) or NO_ANSWER
        if status < 300 and reply.error() != QNetworkReply.NetworkError.NoError:
            return Answer(NO_ANSWER, reply.errorString().encode())
        location, wait = (reply.rawHeader(name).data() for name in (b"Location", b"Retry-After"))
        return Answer(
            status, reply.readAll().data(), location.decode("latin-1"), wait.decode("latin-1")
        )
    finally:
        reply.abort()
        reply.deleteLater()


def stored_secrets(configuration_id: str | None) -> list[str]:
    """The values of a configuration in QGIS's authentication store; none if there is no such."""
    store, configuration = QgsApplication.authManager(), QgsAuthMethodConfig()
    if configuration_id not in store.configIds():
        return []
    store.loadAuthenticationConfig(configuration_id, configuration, True)
    return list(configuration.configMap().values())
