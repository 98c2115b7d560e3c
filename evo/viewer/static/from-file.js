// A browser runs no modules in a page that was opened as a file. So this is none, and says so.
if (location.protocol === "file:") {
  const notice = document.getElementById("notice");
  notice.firstElementChild.textContent = "This page needs a web server. In its folder, run: python -m http.server --bind 127.0.0.1";
  notice.classList.add("problem");
  notice.hidden = false;
}
