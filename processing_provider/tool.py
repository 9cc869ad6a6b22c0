"""The base of every algorithm."""

from __future__ import annotations

import html
import inspect
from enum import Enum
from typing import Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputDefinition,
)
from qgis.PyQt.QtGui import QIcon

from ..core.errors import Cancelled, UserError
from . import manual, plugin_info
from .job import Job
from .layers.sources import Sources
from .plugin_info import tr
from .runtime import client


class Group(Enum):
    COUNT = tr("Count trees in street imagery")
    DENSITY = tr("Map density")
    DIVERSITY = tr("Map diversity")
    DECIDE = tr("Analyse and report")
    CHECK = tr("Check and tune")
    SETUP = tr("Set up")


class Tool(QgsProcessingAlgorithm):
    """A subclass describes itself in these constants, and writes `declare` and `work`."""

    ID: str
    TITLE: str
    GROUP: Group
    TAGS: str  # separated by commas
    HELP: str  # plain text; a blank line starts a paragraph
    PAGE = "tools"  # the page of docs/ that the Help button opens
    NEEDS_RUNTIME = False  # True if it can do nothing without the vision runtime

    _sources: Sources | None = None

    def declare(self) -> list[Any]:
        """The parameters and the outputs, made with `parameters.py`."""
        raise NotImplementedError

    def work(self, job: Job) -> dict[str, Any] | None:
        """Do the job, and return the outputs that are not layers or files."""
        raise NotImplementedError

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        for definition in self.declare():
            if isinstance(definition, QgsProcessingOutputDefinition):
                self.addOutput(definition)
            else:
                self.addParameter(definition)

    def prepareAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback | None,
    ) -> bool:
        self._sources = Sources(self, parameters, context)
        return True

    def processAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback | None,
    ) -> dict[str, Any]:
        try:
            feedback = feedback or QgsProcessingFeedback()
            sources = self._sources or Sources(self, parameters, context)
            with Job(self, parameters, sources, context, feedback) as job:
                return {**(self.work(job) or {}), **job.publish()}
        except Cancelled:
            raise QgsProcessingException(tr("Cancelled. No output was changed.")) from None
        except MemoryError:
            raise QgsProcessingException(tr("Out of memory. Try a smaller area.")) from None
        except (UserError, OSError) as error:
            raise QgsProcessingException(str(error)) from None
        finally:
            self._sources = None  # closes their files

    def canExecute(self) -> tuple[bool, str]:
        if self.NEEDS_RUNTIME and not client.python():
            return False, client.MISSING
        return True, ""

    def createInstance(self) -> Tool:
        return type(self)()

    def name(self) -> str:
        return self.ID

    def displayName(self) -> str:
        return self.TITLE

    def group(self) -> str:
        return self.GROUP.value

    def groupId(self) -> str:
        return self.GROUP.name.lower()

    def tags(self) -> list[str]:
        return [tag.strip() for tag in self.TAGS.split(",")]

    def icon(self) -> QIcon:
        return plugin_info.icon(self.groupId())

    def helpUrl(self) -> str:
        return manual.page_url(self.PAGE)

    def paragraphs(self) -> list[str]:
        return [" ".join(text.split()) for text in inspect.cleandoc(self.HELP).split("\n\n")]

    def shortDescription(self) -> str:
        return self.paragraphs()[0]

    def shortHelpString(self) -> str:
        return "\n".join(html.escape(text, quote=False) for text in self.paragraphs())
