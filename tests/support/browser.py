"""Drives the playground in Debian's Chromium or Firefox."""

import base64
import contextlib
import os
import shutil
from urllib.parse import parse_qsl, urlencode

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver import ActionChains
from selenium.webdriver.chrome.service import Service as ChromiumService
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.firefox.service import Service as FirefoxService
from selenium.webdriver.support.ui import Select, WebDriverWait

from support import pictures
from support.client import PATIENCE_S

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--window-size=1100,800",
]

SMALL = "mesh=demo:cube&width=64"

# The policy lets no script fetch a blob, so the pixels are read from a canvas.
READ_STAGE = """
const picture = document.querySelector("#picture");
return picture.decode().then(() => {
  const canvas = document.createElement("canvas");
  [canvas.width, canvas.height] = [picture.naturalWidth, picture.naturalHeight];
  canvas.getContext("2d").drawImage(picture, 0, 0);
  return canvas.toDataURL().split(",")[1];
}, () => null);
"""


def start_chromium(folder):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    for flag in [*FLAGS, *as_root, f"--user-data-dir={folder}"]:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(service=ChromiumService(shutil.which("chromedriver")), options=options)


def start_firefox(downloads, log):
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr")
    for flag in ("-headless", "--width=1100", "--height=900"):
        options.add_argument(flag)
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(downloads))
    options.set_preference("browser.download.alwaysOpenPanel", False)
    # The tests need only loopback, so the browser's own services are kept off the network.
    options.set_preference("network.dns.disabled", True)
    options.set_preference("network.proxy.type", 0)
    service = FirefoxService(shutil.which("geckodriver"), log_path=str(log))
    return webdriver.Firefox(service=service, options=options)


class Page:
    """The playground in one tab, whose downloads go to `downloads`."""

    def __init__(self, driver, downloads):
        self.driver = driver
        self.downloads = downloads
        self.client = None

    def open(self, client, fragment=""):
        """From a blank page, since a change of fragment alone would not load it afresh."""
        if self.client:
            self.driver.get("about:blank")
        self.client = client
        self.driver.get(f"http://127.0.0.1:{client.port}/#{fragment}")

    def close(self):
        if self.client:
            self.driver.execute_script("sessionStorage.clear()")
        self.driver.get("about:blank")

    def until(self, condition):
        """Tries again when the page replaces an element between finding and reading it."""
        wait = WebDriverWait(self.driver, PATIENCE_S, 0.03, [StaleElementReferenceException])
        return wait.until(lambda _: condition())

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def find(self, selector):
        return self.until(lambda: self.all(selector))[0]

    def text(self, selector):
        """Waits for it to show some."""
        return self.until(lambda: self.find(selector).text)

    def texts(self, selector):
        """Of every match, in sight or not."""
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return self.driver.execute_script(script, selector)

    def press(self, label, within="body"):
        """Clicks the button with this text."""
        path = f".//button[normalize-space()='{label}']"
        self.until(lambda: self.find(within).find_elements(By.XPATH, path))[0].click()

    def notice(self, words):
        """Waits for a notice that has these words, and gives its text."""
        return self.until(lambda: [text for text in self.texts(".notice") if words in text])[0]

    def field(self, name, part):
        """Opens the field's group, if that is closed."""
        found = self.find(f'[data-field="{name}"] {part}')
        for summary in self.all(f'details:not([open]):has([data-field="{name}"]) summary'):
            summary.click()
        return found

    def value(self, name):
        """What the field's box, menu or switch shows."""
        script = """
        const input = document.querySelector(`[data-field="${arguments[0]}"]`)
          .querySelector("[type=text], select, [role=switch]");
        return input.type === "checkbox" ? input.checked : input.value"""
        return self.driver.execute_script(script, name)

    def type(self, name, text):
        box = self.field(name, "[type=text]")
        box.send_keys(Keys.CONTROL, "a")
        box.send_keys(text, Keys.ENTER)

    def select(self, name, label):
        Select(self.field(name, "select")).select_by_visible_text(label)

    def choose_effect(self, name):
        self.find(f"#effects [value={name}]").click()

    def scrub(self, frame):
        self.find("#scrub").send_keys(Keys.HOME, *[Keys.RIGHT] * frame)
        self.until(lambda: self.address().get("frame") == str(frame))

    def frame(self):
        """The frame that the page says it shows, from 0."""
        return int(self.text("#position").split()[0]) - 1

    def drag(self, selector, right, down):
        actions = ActionChains(self.driver, duration=20)
        actions.drag_and_drop_by_offset(self.find(selector), right, down).perform()

    def address(self):
        """The fields in the page's address."""
        return dict(parse_qsl(self.driver.current_url.partition("#")[2]))

    def settle(self):
        self.find('#stage[aria-busy="false"]')

    def stage(self):
        """The finished picture, as a PNG."""
        self.settle()
        return base64.b64decode(self.until(lambda: self.driver.execute_script(READ_STAGE)))

    def assert_shows(self, fields):
        """The stage has the daemon's picture of these dotted fields, by default those of SMALL."""
        query = urlencode(dict(parse_qsl(SMALL)) | fields)
        expected = self.client.get(f"/v1/render?{query}").picture()
        pictures.assert_alike(pictures.decode(self.stage()), expected)

    def choose_files(self, *paths):
        self.settle()
        self.find("#files").send_keys("\n".join(map(str, paths)))

    def upload(self, *paths, by=None):
        """Waits until another model is on the stage, and gives its name."""
        self.settle()
        before = self.address().get("mesh")
        (by or self.choose_files)(*paths)
        self.until(lambda: self.address().get("mesh") != before)
        self.settle()
        return self.address()["mesh"]

    def library(self):
        """Opens it, and gives the labels of its first page."""
        self.find("#model").click()
        self.find("#library[open] #library-status:empty")
        return self.texts("#models strong")

    def saved(self, name):
        path = self.downloads / name
        self.until(lambda: path.exists() and path.stat().st_size)
        return path.read_bytes()

    def download(self, name):
        self.find("#download").click()
        return self.saved(name)

    def copy(self, spelling):
        """What the clipboard holds after copying, found by pasting it."""
        self.find("#share").click()
        self.find(f"#spellings [value={spelling}]").click()
        self.find("#copy").click()
        self.find("#copy").send_keys(Keys.ESCAPE)
        script = "return document.body.appendChild(document.createElement('textarea'))"
        box = self.driver.execute_script(script)
        box.send_keys(Keys.CONTROL, "v")
        return self.driver.execute_script("arguments[0].remove(); return arguments[0].value", box)


class ChromiumPage(Page):
    """Also does what WebDriver cannot, through Chromium's own protocol."""

    def __init__(self, driver, downloads):
        super().__init__(driver, downloads)
        behaviour = {"behavior": "allow", "downloadPath": str(downloads)}
        driver.execute_cdp_cmd("Browser.setDownloadBehavior", behaviour)

    def drop(self, *paths):
        self.settle()
        data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
        for step in ("dragEnter", "dragOver", "drop"):
            event = {"type": step, "x": 300, "y": 200, "data": data}
            self.driver.execute_cdp_cmd("Input.dispatchDragEvent", event)

    @contextlib.contextmanager
    def network(self, offline=False, upload_bytes_per_s=-1):
        conditions = {"latency": 0, "download_throughput": -1}
        self.driver.set_network_conditions(
            offline=offline, upload_throughput=upload_bytes_per_s, **conditions
        )
        try:
            yield
        finally:
            self.driver.delete_network_conditions()

    @contextlib.contextmanager
    def phone(self):
        screen = {"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": True}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        self.driver.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": True})
        try:
            yield
        finally:
            self.driver.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": False})
            self.driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})

    def faults(self):
        """Script errors and breaches of the content security policy since the last call."""
        entries = self.driver.get_log("browser")
        return [e for e in entries if e["level"] == "SEVERE" and e["source"] != "network"]
