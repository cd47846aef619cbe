"""Drives the playground in Debian's Chromium."""

import base64
import os
import shutil
from urllib.parse import parse_qsl

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import WebDriverWait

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
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


class Page:
    """The playground in one tab, whose downloads go to `downloads`."""

    def __init__(self, driver, downloads):
        self.driver = driver
        self.downloads = downloads
        behaviour = {"behavior": "allow", "downloadPath": str(downloads)}
        driver.execute_cdp_cmd("Browser.setDownloadBehavior", behaviour)

    def open(self, client, fragment=""):
        self.driver.get("about:blank")
        self.driver.get(f"http://127.0.0.1:{client.port}/#{fragment}")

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

    def field(self, name, part):
        return self.find(f'[data-field="{name}"] {part}')

    def type(self, name, text):
        box = self.field(name, ":is([type=number], [type=text])")
        box.send_keys(Keys.CONTROL, "a", Keys.NULL, text, Keys.ENTER)

    def address(self):
        """The fields in the page's address."""
        return dict(parse_qsl(self.driver.current_url.partition("#")[2]))

    def settle(self):
        self.find('#stage[aria-busy="false"]')

    def stage(self):
        """The finished picture, as a PNG."""
        self.settle()
        return base64.b64decode(self.until(lambda: self.driver.execute_script(READ_STAGE)))

    def choose_files(self, *paths):
        self.settle()
        self.find("#files").send_keys("\n".join(map(str, paths)))

    def drop(self, *paths):
        self.settle()
        data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
        for step in ("dragEnter", "dragOver", "drop"):
            event = {"type": step, "x": 300, "y": 200, "data": data}
            self.driver.execute_cdp_cmd("Input.dispatchDragEvent", event)

    def download(self, name):
        path = self.downloads / name
        self.find("#download").click()
        self.until(lambda: path.exists() and path.stat().st_size)
        return path.read_bytes()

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

    def faults(self):
        """Script errors and breaches of the content security policy since the last call."""
        entries = self.driver.get_log("browser")
        return [e for e in entries if e["level"] == "SEVERE" and e["source"] != "network"]
