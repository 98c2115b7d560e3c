// A worker's main loop: it answers one question after another.
import { answers, forget } from "./answers.js";

addEventListener("message", async ({ data: { question, fields } }) => {
  try {
    postMessage({ answer: await answers[question](fields) });
  } catch (error) {
    forget();
    postMessage({ error: { name: error.name, message: error.message } });
  }
});
