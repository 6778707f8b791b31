
const sliders = JSON.parse(document.getElementById("stops").textContent);
const choice = document.getElementById("class");
const range = document.getElementById("threshold");

function show() {
  const slider = sliders[choice.selectedIndex];
  const texts = { ...slider.names, ...slider.stops[range.value] };
  for (const element of document.querySelectorAll("[data-shows]")) {
    element.textContent = texts[element.dataset.shows];
  }
  range.setAttribute("aria-valuetext", texts.cutoff);
}

function choose() {
  const slider = sliders[choice.selectedIndex];
  range.max = slider.stops.length - 1;
  range.value = slider.start;
  show();
}

range.addEventListener("input", show);
choice.addEventListener("change", choose);
choose();
document.getElementById("controls").hidden = false;
