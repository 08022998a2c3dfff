"""Pages in headless Chromium."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.ui import WebDriverWait
from support import need_tools

FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
)


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    need_tools("chromium", "chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    profile = f"--user-data-dir={tmp_path_factory.mktemp('profile')}"
    for flag in (*FLAGS, profile):
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


class Page:
    def __init__(self, browser, file):
        self.browser, self.file = browser, file

    def open(self, text, fragment="", width=1280, height=800, scheme="light", script=True):
        self.file.write_text(text)
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        send = self.browser.execute_cdp_cmd
        send("Emulation.setDeviceMetricsOverride", size)
        send("Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": scheme}]})
        send("Emulation.setScriptExecutionDisabled", {"value": not script})
        self.browser.get("about:blank")
        self.browser.get(self.file.as_uri() + fragment)

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def wait_for(self, condition):
        return WebDriverWait(self.browser, 20, 0.02).until(lambda _: condition())

    def one(self, selector):
        return self.wait_for(lambda: self.all(selector))[0]

    def click(self, selector):
        """By keyboard, which the sticky bar cannot get in the way of."""
        self.one(selector).send_keys(Keys.ENTER)

    def choose(self, name, value):
        menu = self.one(f".menu:has([name={name}]) summary")
        menu.send_keys(Keys.ENTER)
        self.one(f"[name={name}][value='{value}']").send_keys(Keys.SPACE, Keys.ESCAPE)

    def reproducer(self):
        return self.wait_for(lambda: self.one(".finding[open] pre").get_property("textContent"))

    def texts(self, selector):
        return [each.text for each in self.all(selector)]

    def listed(self):
        shown = "[...document.querySelectorAll('.finding')].filter((each) => each.checkVisibility())"
        return self.evaluate(f"{shown}.map((each) => each.id)")

    def shown(self, selector):
        return [each.text for each in self.all(selector) if each.is_displayed()]

    def is_on_screen(self, element):
        box = self.browser.execute_script("return arguments[0].getBoundingClientRect().toJSON()", element)
        width, height = self.evaluate("[innerWidth, innerHeight]")
        return 0 <= box["left"] < box["right"] <= width and 0 <= box["top"] < box["bottom"] <= height

    def has_focus_in(self, selector):
        return self.browser.execute_script("return !!document.activeElement.closest(arguments[0])", selector)

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def evaluate(self, expression):
        return self.browser.execute_script(f"return {expression}")

    def open_everything(self):
        self.evaluate("document.querySelectorAll('details').forEach((each) => each.open = true)")
        self.reproducer()

    def scrolls_sideways(self):
        return self.evaluate("document.documentElement.scrollWidth > innerWidth")


@pytest.fixture
def page(browser, tmp_path):
    yield Page(browser, tmp_path / "index.html")
    assert browser.get_log("browser") == []
