"""The dashboard as its operator sees it."""

import time

PAINTED = """
const [canvas, name] = arguments, {width, height} = canvas;
const colour = getComputedStyle(canvas).getPropertyValue(name);
const wanted = colour.match(/\\w\\w/g).map(hex => parseInt(hex, 16));
const data = canvas.getContext("2d").getImageData(0, 0, width, height).data, found = [];
for (let at = 0; at < data.length; at += 4)
  if (data[at + 3] == 255 && wanted.every((level, part) => level == data[at + part]))
    found.push([at / 4 % width / width, Math.floor(at / 4 / width) / height]);
return found;
"""


class Page:
    """``meanwhile`` is called for as long as the page is being waited for."""

    def __init__(self, browser, address, meanwhile=lambda: None):
        self.browser, self.meanwhile = browser, meanwhile
        browser.get("about:blank")
        browser.get_log("browser")
        browser.get(address)

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.innerText)"
        return self.browser.execute_script(script, selector)

    def until(self, check):
        deadline = time.monotonic() + 60
        while not (found := check()):
            assert time.monotonic() < deadline, self.texts("body")[0]
            self.meanwhile()
            time.sleep(0.1)
        return found

    def shows(self, selector, text):
        self.until(lambda: any(text in shown for shown in self.texts(selector)))

    def press(self, selector):
        button = self.find(selector)
        self.until(button.is_enabled)
        button.click()

    def answer(self, choice, **fields):
        """Fill in the open dialog, and press one of its buttons."""
        for name, text in fields.items():
            field = self.find(f"dialog[open] [name={name}]")
            field.clear()
            field.send_keys(text)
        self.press(f"dialog[open] [value={choice}]")

    def painted(self, selector, colour):
        """List where a canvas has one of the theme's colours, as shares of its size."""
        return self.browser.execute_script(PAINTED, self.find(selector), f"--{colour}")

    def resize(self, width, height):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def errors(self):
        """List what the browser has complained of, but for refused requests."""
        log = self.browser.get_log("browser")
        return [e for e in log if e["level"] == "SEVERE" and e["source"] != "network"]
