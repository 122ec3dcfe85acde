"""The pinned site under Playwright, opened from files: without scripts, on a phone, and by axe's rules."""

import shutil

import pytest
from site_reading import site_of

sync_api = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
axe = pytest.importorskip("axe_playwright_python.sync_playwright", reason="axe-playwright-python is not installed")
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH")
expect = sync_api.expect

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-pings"]
PHONE = {"width": 360, "height": 740}
NESTED = "driver/struct.CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS_st__bindgen_ty_1__bindgen_ty_3.html"
PAGES = [
    "index.html",
    "driver/topic.CUDA_EXEC_DEPRECATED.html",
    "driver/function.cuArray3DCreate.html",
    "driver/struct.CUlaunchAttribute.html",
    "driver/enum.CUmemAllocationType_enum.html",
    "package-names/driver.prepare_kernel.html",
    "header-files/vector_types.h.html",
]


@pytest.fixture(scope="module")
def browser():
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)


@pytest.fixture
def visit(browser, pinned):
    """Opens a page. Any console error, or request for more than a file, fails the test."""
    contexts, problems = [], []

    def open_page(path, **options):
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: request.url.startswith("file:") or problems.append(request.url))
        page.goto((pinned / path).as_uri())
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert problems == []


def follow(link):
    """Waits for the new page: an `expect` that misses describes the whole page, which takes seconds for a header."""
    with link.page.expect_navigation():
        link.click()


def test_links_work_without_javascript(visit):
    page = visit("index.html", java_script_enabled=False)
    for text in ("Execution Control", "cuLaunchKernel", "CUstream", "cuda_sys"):
        follow(page.locator("main").get_by_role("link", name=text, exact=True).first)
        expect(page.locator("h1")).to_have_text(text)
    expect(page.locator("#search, #theme")).to_have_count(0)


def test_source_link_lands_on_its_line(visit):
    page = visit("driver/function.cuLaunchKernel.html")
    follow(page.locator(".source").first)
    expect(page.locator(":target")).to_contain_text("cuLaunchKernel(")
    expect(page.locator(":target")).to_be_in_viewport()


def test_theme_follows_the_system_until_it_is_chosen(visit):
    page = visit(NESTED, color_scheme="dark")
    white = ("background-color", "rgb(255, 255, 255)")
    expect(page.locator("body")).not_to_have_css(*white)
    page.click("#theme")
    expect(page.locator("body")).to_have_css(*white)
    follow(page.locator(".brand"))
    expect(page.locator("h1")).to_have_text("cuda_sys")
    expect(page.locator("body")).to_have_css(*white)


def test_the_menu_of_a_phone_works_without_javascript(visit):
    page = visit(NESTED, viewport=PHONE, java_script_enabled=False)
    expect(page.locator("#sidebar")).to_be_hidden()
    page.get_by_role("button", name="Menu").click()
    follow(page.locator("#sidebar").get_by_role("link", name="nvrtc"))
    expect(page.locator("h1")).to_have_text("nvrtc")


def test_nothing_is_wider_than_a_phone(visit, pinned):
    page = visit("index.html", viewport=PHONE)
    for path in (*PAGES, NESTED, "all.html", "driver/index.html", "driver/union.CUlaunchAttributeValue.html"):
        page.goto((pinned / path).as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], path


@pytest.mark.parametrize("options", [{"color_scheme": "light"}, {"color_scheme": "dark", "viewport": PHONE}], ids=str)
def test_axe_finds_nothing_serious(visit, pinned, options):
    page, serious = visit("index.html", **options), []
    for path in PAGES:
        page.goto((pinned / path).as_uri())
        if path == "index.html":
            page.fill("#search", "memcpy")
            expect(page.get_by_role("listbox")).to_be_visible()
        # Preloading would fetch the style sheet again, which a file URL forbids.
        for found in (
            axe.Axe().run(page, options={"preload": False, "resultTypes": ["violations"]}).response["violations"]
        ):
            if found["impact"] in ("serious", "critical"):
                serious.append((path, found["id"], found["nodes"][0]["html"], found["nodes"][0]["failureSummary"]))
    assert serious == []


def test_markup_in_a_comment_does_not_run(visit, tmp_path):
    markup = "<script>ran = 1</script> <img src=x onerror=ran=1>"
    site = site_of(tmp_path, f'/** {markup} <b onclick="ran = 1">press</b> */\nint risky(void);')
    page = visit(site / "sample" / "function.risky.html")
    page.get_by_text("press", exact=True).click()
    expect(page.locator(".lead")).to_contain_text(markup)
    page.fill("#search", "risky")
    expect(page.get_by_role("option")).to_contain_text(markup)
    assert page.evaluate("window.ran") is None
