// The behaviour of the built pages. None of it needs a kernel or a network.
(() => {
  // A slider's figure carries every frame.
  function connectSlider(figure) {
    const { frames, names } = JSON.parse(figure.querySelector("script").textContent);
    const inputs = [...figure.querySelectorAll("input")];
    const showFrame = () => {
      const [url, status] = frames[inputs.map((input) => input.value).join()];
      figure.querySelector("img").src = url;
      figure.querySelector("p").textContent = status;
      inputs.forEach((input, index) => {
        input.nextElementSibling.value = input.ariaValueText = names[index][input.value];
      });
    };
    figure.addEventListener("input", showFrame);
    // After Back, the browser restores the inputs' values without an input event.
    addEventListener("pageshow", () => setTimeout(showFrame));
    showFrame();
  }

  // On a narrow screen, an image can be shown at full size and scrolled, under its sliders.
  function addEnlargeButton(container) {
    const button = document.createElement("button");
    button.className = "sv-enlarge";
    button.textContent = "Enlarge";
    const toggleSize = () => {
      const isEnlarged = container.classList.toggle("sv-enlarged");
      button.textContent = isEnlarged ? "Fit to page" : "Enlarge";
    };
    button.addEventListener("click", toggleSize);
    container.addEventListener("click", () => button.offsetParent && toggleSize());
    container.after(button);
  }

  // Phones hide scroll bars, so fade the cut edge and say that there is more.
  function markOverflow(scroller) {
    const hint = document.createElement("div");
    hint.className = "sv-scroll-hint";
    hint.textContent = "Scroll sideways for the rest →";
    hint.hidden = true;
    (scroller.closest("div.math") ?? scroller).after(hint);
    const update = () => {
      const hiddenWidth = scroller.scrollWidth - scroller.clientWidth;
      hint.hidden = hiddenWidth <= 2;
      scroller.classList.toggle("sv-scrolls-right", hiddenWidth - scroller.scrollLeft > 2);
    };
    scroller.addEventListener("scroll", update);
    const observer = new ResizeObserver(() => requestAnimationFrame(update));
    for (const element of [scroller, ...scroller.children]) observer.observe(element);
  }

  // A downloaded notebook has no others beside it, so its links lead back to this site.
  async function downloadNotebook(event) {
    event.preventDefault();
    const link = event.currentTarget;
    const notebook = await (await fetch(link.href)).json();
    const root = new URL(document.documentElement.dataset.content_root, location.href);
    const pages = notebook.metadata.svbook.pages;
    const replaceLink = (_, name) => `](${new URL(pages[name], root)}`;
    for (const cell of notebook.cells.filter((cell) => cell.cell_type === "markdown")) {
      cell.source = cell.source.map((line) => line.replace(/\]\(([\w.-]+\.ipynb)/g, replaceLink));
    }
    const download = document.createElement("a");
    download.href = URL.createObjectURL(new Blob([JSON.stringify(notebook, null, 1)]));
    download.download = link.href.split("/").pop();
    download.click();
  }

  // Search results quote the text, and neither code nor navigation.
  function excludeCodeFromSummaries() {
    const extractText = Search.htmlToText;
    Search.htmlToText = (html, anchor) => {
      const page = new DOMParser().parseFromString(html, "text/html");
      const selector = ".cell_input, details.hide, .bd-header-article, .onlyprint, .bd-sidebar-secondary";
      for (const element of page.querySelectorAll(selector)) element.remove();
      const target = anchor && page.getElementById(anchor.slice(1));
      if (target?.tagName === "DT") {
        target.append(": ", page.querySelector(`#${CSS.escape(target.id)} ~ dd`).textContent);
      }
      return extractText(page.documentElement.outerHTML, anchor);
    };
  }

  document.addEventListener("DOMContentLoaded", () => {
    document.querySelectorAll(".sv-slider").forEach(connectSlider);
    document.querySelectorAll(".sv-image").forEach(addEnlargeButton);
    document.querySelectorAll(".sv-image, .sv-table").forEach(markOverflow);
    if (location.protocol !== "file:") {
      document.querySelector(".btn-download-code-button")?.addEventListener("click", downloadNotebook);
    }
    if (typeof Search !== "undefined") excludeCodeFromSummaries();
  });
  addEventListener("load", async () => {
    await window.MathJax?.startup?.promise;
    document.querySelectorAll("div.math mjx-container").forEach(markOverflow);
  });
})();
