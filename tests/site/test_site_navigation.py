"""Searching and getting around, with keys and clicks, in Chromium and in Firefox."""

import shutil

import browsers
import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

LONG_PAGE = "driver/enum.CUresult.html"
ILLEGAL = "CUDA_ERROR_ILLEGAL_ADDRESS = 700"
QUERIES = {
    "700": ILLEGAL,
    "0x2bc": ILLEGAL,
    "error 700": ILLEGAL,
    "CUDA error: 700": ILLEGAL,
    "cudaerrorillegal_address": ILLEGAL,
    "CUresult.CUDA_ERROR_ILLEGAL_ADDRESS": ILLEGAL,
    "<cudaError_enum.CUDA_ERROR_ILLEGAL_ADDRESS: 700>": ILLEGAL,
    "cudaErrorIllegalAddress": "cudaErrorIllegalAddress = 700",
    "cuMemAlloc failed with CUDA_ERROR_OUT_OF_MEMORY (2): out of memory": "CUDA_ERROR_OUT_OF_MEMORY = 2",
    "cuda_sys.checked.runtime.Error: cudaMalloc failed with cudaErrorMemoryAllocation (2): out of memory": (
        "cudaErrorMemoryAllocation = 2"
    ),
    "cuda_sys.UnavailableError: cuInit is not available": "cuInit",
    "cu.cuInit": "cuInit",
    "cu.cuInit(0)": "cuInit",
    "cuda_sys.driver.cuMemAlloc": "cuMemAlloc",
    "cuMemAlloc(": "cuMemAlloc",
    "::cuMemAlloc()": "cuMemAlloc",
    "pointer = cu.cuMemAlloc(4 * n)": "cuMemAlloc",
    "CU_MEM_ALLOC": "cuMemAlloc",
    "cuMemAloc": "cuMemAlloc",
    "cu.cuMemAloc(": "cuMemAlloc",
    "cuLuanchKernel": "cuLaunchKernel",
    "kernel launch cooperative": "cuLaunchCooperativeKernel",
    "timeoutms": "timeoutMs",
    "cudaDeviceProp.warp": "warpSize",
    "params.keyedMutex.timeoutMs": "timeoutMs",
    "runtime.memcpy": "cudaMemcpy",
    "Stream Management": "Stream Management",
    "cuda_sys.snapshot": "snapshot",
    "cu.prepare_kernel(": "prepare_kernel",
    "UnavailableError": "UnavailableError",
    "DevicePointer": "DevicePointer",
    "__global__": "__global__",
}


class Window:
    def __init__(self, driver, site):
        self.driver, self.site = driver, site

    def open(self, path, site=None):
        self.driver.get("about:blank")
        self.driver.get(f"{site or self.site}/{path}")

    def value(self, expression):
        return self.driver.execute_script(f"return {expression}")

    def wait(self, expression):
        return WebDriverWait(self.driver, 20, 0.05).until(lambda _: self.value(expression), expression)

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def texts(self, selector):
        return self.value(f"[...document.querySelectorAll({selector!r})].map((found) => found.textContent)")

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def search(self, query):
        self.press("/", query)
        self.wait("/result|Nothing|failed/.test(document.getElementById('search-status').textContent)")

    def paste(self, query):
        script = "search.value = arguments[0]; search.dispatchEvent(new Event('input'))"
        self.driver.execute_script(script, query)
        return self.texts("#results b")

    def is_on_top(self, selector):
        """Whether a click at its left edge would reach it."""
        return self.value(f"""((found) => {{
            const {{ left, top }} = found.getBoundingClientRect();
            return found.contains(document.elementFromPoint(left + 3, top + 5));
        }})(document.querySelector({selector!r}))""")


@pytest.fixture(scope="module", params=[browsers.chromium, browsers.firefox], ids=lambda start: start.__name__)
def driver(request):
    with request.param() as driver:
        driver.set_window_size(1200, 800)
        yield driver


@pytest.fixture(scope="module")
def server(pinned):
    with browsers.served(pinned) as address:
        yield address


@pytest.fixture
def window(driver, pinned):
    return Window(driver, pinned.as_uri())


@pytest.fixture(params=["file", "http"])
def either(request, driver, pinned, server):
    return Window(driver, pinned.as_uri() if request.param == "file" else server)


def test_what_people_paste_finds_the_item_first(window):
    window.open("index.html")
    window.search("cu")
    assert {query: window.paste(query)[:1] for query in QUERIES} == {query: [name] for query, name in QUERIES.items()}
    assert window.paste("<zzzz(") == [] and "Nothing" in window.find("#search-status").text


def test_summaries_are_searched(window):
    window.open("index.html")
    window.search("page-locked")
    assert {"cuMemAllocHost", "cudaHostAlloc"} <= set(window.texts("#results b"))


def test_a_member_of_an_anonymous_union_is_found_on_its_record(window):
    window.open("index.html")
    window.search("CUmemLocation.id")
    window.press(Keys.ENTER)
    window.wait("location.href.endsWith('struct.CUmemLocation.html#field.id')")


def test_arrows_choose_a_result_and_it_lands_below_the_bar(window):
    window.open("index.html")
    window.search("error 700")
    assert window.find("#search-status").text == "2 results"
    window.press(Keys.ARROW_DOWN, Keys.ENTER)
    window.wait("document.querySelector(':target .name')?.textContent === 'cudaErrorIllegalAddress'")
    window.wait("scrollY > 0")
    assert window.is_on_top(":target")


def test_searching_and_going_back_leaves_the_page_where_it_was(either):
    either.open(LONG_PAGE)
    either.value("scrollTo(0, 3000), window.wasHere = true")
    either.search("cuInit")
    either.press(*[Keys.ARROW_UP] * 2, *[Keys.ARROW_DOWN] * 2)
    assert either.value("scrollY") == 3000
    either.find("#results a").click()
    either.wait("document.querySelector('h1')?.textContent === 'cuInit'")
    either.driver.back()
    either.wait("document.querySelector('h1')?.textContent === 'CUresult' && scrollY > 0")
    assert either.value("scrollY") == 3000
    assert not either.find("#results").is_displayed()
    if either.driver.name == "chrome" and either.site.startswith("http:"):
        assert either.value("window.wasHere"), "the back/forward cache is off"


def test_the_count_is_given_and_the_rest_is_offered(window):
    window.open("index.html")
    window.search("memcpy")
    count = int(window.find("#search-status").text.removesuffix(" results"))
    assert len(window.texts("#results b")) == 40 < count
    assert window.texts("#results .more") == [f"Show the other {count - 40}"]
    window.press(Keys.ARROW_UP, Keys.ENTER)
    assert len(set(window.value("[...results.querySelectorAll('[href]')].map((link) => link.href)"))) == count
    assert window.value("search.getAttribute('aria-activedescendant')") == "result-40"


@pytest.mark.parametrize("key", [Keys.ESCAPE, Keys.TAB], ids=["escape", "tab"])
def test_a_key_closes_the_list(window, key):
    window.open("index.html")
    window.search("memcpy")
    assert window.find("#results").is_displayed()
    window.press(key)
    assert not window.find("#results").is_displayed() and window.find("#search-status").text == ""
    assert window.value("search.getAttribute('aria-expanded')") == "false"


def test_loading_and_failure_show_and_search_tries_again(window, pinned, tmp_path):
    for name in ("index.html", "site.css", "site.js", "theme.js"):
        shutil.copy(pinned / name, tmp_path)
    window.open("index.html", tmp_path.as_uri())
    # In one go, so that the index cannot arrive in between.
    typed = "search.focus(), search.value = 'cuInit', search.dispatchEvent(new Event('input'))"
    assert "Loading" in window.value(f"{typed}, document.getElementById('search-status').textContent")
    window.wait("document.getElementById('search-status').textContent.includes('search-index.js could not be loaded')")
    shutil.copy(pinned / "search-index.js", tmp_path)
    window.paste("cuInit")
    window.wait("results.querySelector('b')?.textContent === 'cuInit'")


def test_the_chosen_theme_stays_after_back_and_forward(either):
    colour = "getComputedStyle(document.body).backgroundColor"
    either.open("index.html")
    before = either.value(colour)
    either.find(".card .module").click()
    either.wait("document.querySelector('h1')?.textContent === 'driver' && document.getElementById('theme')").click()
    chosen = either.value(colour)
    assert chosen != before
    either.driver.back()
    either.wait(f"document.querySelector('h1')?.textContent === 'cuda_sys' && {colour} === '{chosen}'")
    either.find("#sidebar a[href='all.html']").click()
    either.wait(f"document.querySelector('h1')?.textContent === 'All items' && {colour} === '{chosen}'")


def test_the_sidebar_and_the_content_are_each_a_few_tab_stops_away(window):
    window.open("driver/index.html")
    window.press(*[Keys.TAB] * 6)
    assert window.value("document.activeElement.closest('#sidebar') !== null")
    window.open("driver/index.html")
    window.press(Keys.TAB, Keys.ENTER, Keys.TAB)
    assert window.value("document.activeElement.closest('main') !== null")


def test_line_numbers_stay_in_view_beside_a_long_line(window):
    window.open("driver/function.cuTensorMapEncodeTiled.html")
    window.find(".source").click()
    window.wait("document.querySelector(':target') && scrollY > 0")
    listing = "document.querySelector('.listing')"
    assert window.value(f"{listing}.scrollLeft") == 0 and window.is_on_top(":target")
    assert window.value(f"{listing}.scrollLeft = 1e5, {listing}.scrollLeft") > 500
    lefts = window.value(f"[...{listing}.children].map((chunk) => chunk.firstChild.getBoundingClientRect().left)")
    assert {round(left - window.value(f"{listing}.getBoundingClientRect().left")) for left in lefts} <= {0, 1}


def test_the_search_box_of_a_phone_is_wide(window, server):
    """In a frame, because no browser makes its window so narrow."""
    window.open("index.html", server)
    window.value("document.body.innerHTML = '<iframe src=all.html width=360 height=740></iframe>'")
    assert window.wait("frames[0].document.getElementById('search')?.offsetWidth") >= 230


def test_the_copy_button_gives_the_code(window):
    window.open("driver/struct.CUlaunchAttribute.html")
    window.find(".copy").click()
    window.wait("document.querySelector('.copy').textContent === 'Copied'")
    window.value("document.querySelector('h1').innerHTML = '<textarea></textarea>'")
    window.find("textarea").send_keys(Keys.CONTROL, "v")
    assert window.wait("document.querySelector('textarea').value") == window.texts(".python pre")[0] + "\n"
