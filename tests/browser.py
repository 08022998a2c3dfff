"""Pages in headless Chromium."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.support.ui import WebDriverWait
from support import need_tools

FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    need_tools("chromium", "chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    profile = f"--user-data-dir={tmp_path_factory.mktemp('profile')}"
    for flag in (*FLAGS, profile, *["--no-sandbox"] * (os.geteuid() == 0)):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


class Page:
    def __init__(self, browser, file):
        self.browser, self.file = browser, file

    def open(self, text, fragment="", width=1280, scheme="light", script=True):
        self.file.write_text(text)
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        send = self.browser.execute_cdp_cmd
        send("Emulation.setDeviceMetricsOverride", size)
        send("Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": scheme}]})
        send("Emulation.setScriptExecutionDisabled", {"value": not script})
        self.browser.get("about:blank")
        self.browser.get(self.file.as_uri() + fragment)

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def one(self, selector):
        return WebDriverWait(self.browser, 20, 0.02).until(lambda _: self.all(selector))[0]

    def texts(self, selector):
        return [each.text for each in self.all(selector)]

    def listed(self):
        return [each.get_attribute("id") for each in self.all(".finding") if each.is_displayed()]

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def evaluate(self, expression):
        return self.browser.execute_script(f"return {expression}")

    def open_everything(self):
        self.evaluate("document.querySelectorAll('details').forEach((each) => each.open = true)")
        self.one(".repro pre")

    def scrolls_sideways(self):
        return self.evaluate("document.documentElement.scrollWidth > innerWidth")


@pytest.fixture
def page(browser, tmp_path):
    yield Page(browser, tmp_path / "index.html")
    assert browser.get_log("browser") == []
