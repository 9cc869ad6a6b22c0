"""History reopens a dialog by setting its parameters."""

from types import SimpleNamespace

import pytest
from processing.gui.wrappers import WidgetWrapperFactory
from qgis.core import QgsApplication, QgsProcessingContext, QgsProcessingModelAlgorithm
from qgis.gui import QgsPanelWidget, QgsPanelWidgetStack, QgsProcessingModelerParameterWidget
from qgis.PyQt.QtWidgets import QLineEdit, QToolButton, QVBoxLayout


def wrapper_of(tool, name, dialog=None):
    algorithm = QgsApplication.processingRegistry().algorithmById(f"streettrees:{tool}")
    return WidgetWrapperFactory.create_wrapper(algorithm.parameterDefinition(name), dialog)


@pytest.mark.parametrize("tool", ["counttrees", "drivetodensity", "drivetoeverything"])
@pytest.mark.parametrize("name", ["VIDEOS", "GPS"])
def test_files_that_are_no_layers_stay_chosen(tool, name):
    wrapper, context = wrapper_of(tool, name), QgsProcessingContext()
    widget = wrapper.createWrappedWidget(context)
    wrapper.setParameterValue(["/drives/a.mp4", "/drives/b.fit"], context)
    assert wrapper.parameterValue() == ["/drives/a.mp4", "/drives/b.fit"]
    assert widget.findChild(QLineEdit).text() == "a.mp4, b.fit"


def test_the_button_opens_the_list_of_the_chosen_files():
    wrapper, context = wrapper_of("counttrees", "VIDEOS"), QgsProcessingContext()
    widget = wrapper.createWrappedWidget(context)
    wrapper.setParameterValue(["/drives/a.mp4"], context)
    stack, panel = QgsPanelWidgetStack(), QgsPanelWidget()
    QVBoxLayout(panel).addWidget(widget)
    panel.setDockMode(True)
    stack.setMainPanel(panel)
    widget.findChild(QToolButton).click()
    assert stack.currentPanel().selectedOptions() == ["/drives/a.mp4"]


def test_the_model_designer_keeps_its_own_widget():
    dialog = type("ModelerParametersDialog", (SimpleNamespace,), {})(
        model=QgsProcessingModelAlgorithm(), childId="count", context=QgsProcessingContext()
    )
    assert isinstance(wrapper_of("counttrees", "GPS", dialog), QgsProcessingModelerParameterWidget)
