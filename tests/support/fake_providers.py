"""Stand-ins for endpoints that depart from OpenAI's usual ways.

Their behaviour, and the wording of most refusals, follow the providers' docs and users' reports.
"""

import json

from support.fake_endpoint import FakeEndpoint, completion


def refusal(message, status=400, **more):
    return status, {"error": {"message": message, "type": "invalid_request_error", **more}}, {}


FILTERED = refusal(
    "The response was filtered due to the prompt triggering Azure OpenAI's content management "
    "policy. Please modify your prompt and retry.",
    param="prompt",
    code="content_filter",
)
OVER_CONTEXT = refusal("request (5000 tokens) exceeds the available context size (4096 tokens)")


def _format(body):
    return body.get("response_format", {}).get("type")


class _Unconstrained(FakeEndpoint):
    """It knows of a schema only what the prompt says."""

    def chat(self, body):
        answer = self.reply(json.loads(body["messages"][-1]["content"]))
        if not all(f'"{name}"' in body["messages"][0]["content"] for name in answer):
            answer = {"result": answer}
        return completion(f"Here it is:\n```json\n{json.dumps(answer)}\n```")


class Anthropic(_Unconstrained):
    """It ignores `response_format`."""


class DeepSeek(_Unconstrained):
    def chat(self, body):
        if _format(body) == "json_schema":
            return refusal("This response_format type is unavailable now")
        if _format(body) and "json" not in json.dumps(body["messages"]).lower():
            return refusal("Prompt must contain the word 'json' in some form")
        return super().chat(body)


class WithoutJson(_Unconstrained):
    def chat(self, body):
        if kind := _format(body):
            return refusal(f"'response_format' of type '{kind}' is not supported with this model.")
        return super().chat(body)


class SmallContext(FakeEndpoint):
    """vLLM counts the limit on the reply against the context beforehand."""

    def chat(self, body):
        if body.get("max_tokens", 0) >= 2000:
            return refusal("This model's maximum context length is 2048 tokens. However, you ...")
        return super().chat(body)


class AlwaysThinking(FakeEndpoint):
    """Its thinking counts against the limit, and comes in a field of its own."""

    thinking = 3000

    def chat(self, body):
        if body.get("max_tokens", 10**6) <= self.thinking:
            return completion("", finish_reason="length", reasoning="Okay, the user wants")
        status, reply, headers = super().chat(body)
        reply["choices"][0]["message"]["reasoning"] = "Okay, the user wants a number."
        return status, reply, headers


class OllamaWithQwen(AlwaysThinking):
    def chat(self, body):
        if body.get("reasoning_effort") == "none":
            return FakeEndpoint.chat(self, body)
        return super().chat(body)


class OpenAiReasoning(FakeEndpoint):
    def chat(self, body):
        if "max_tokens" in body:
            return refusal(
                "Unsupported parameter: 'max_tokens' is not supported with this model. Use "
                "'max_completion_tokens' instead."
            )
        if "chat_template_kwargs" in body:
            return refusal("Unknown parameter: 'chat_template_kwargs'.")
        if body.get("temperature", 1) != 1:
            return refusal("Unsupported value: 'temperature' does not support 0 with this model.")
        if body.get("reasoning_effort") == "none":
            return refusal("Unsupported value: 'reasoning_effort' does not support 'none'.")
        return super().chat(body)


class Gemini(FakeEndpoint):
    """It leaves out what is 0 or empty, hides its thinking, and puts errors in a list."""

    def chat(self, body):
        if "chat_template_kwargs" in body:
            return self._refusal(
                'Invalid JSON payload received. Unknown name "chat_template_kwargs"'
            )
        if body.get("reasoning_effort") == "none":
            return self._refusal("Budget 0 is invalid. This model only works in thinking mode.")
        if body["max_tokens"] <= 3000:
            choice = {"finish_reason": "length", "message": {"role": "assistant", "content": "{"}}
            usage = {"prompt_tokens": 50, "completion_tokens": 1, "total_tokens": 2050}
            return 200, {"choices": [choice], "usage": usage}, {}
        return super().chat(body)

    def embed(self, path, body):
        status, reply, headers = super().embed(path, body)
        reply["data"].reverse()
        del reply["data"][0]["index"]
        return status, reply, headers

    def _refusal(self, message):
        return 400, [{"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}], {}


class Azure(_Unconstrained):
    def check_key(self, path, headers):
        is_dated = "/deployments/" in path
        if is_dated and "?api-version=" not in path:
            return refusal("Resource not found", 404)
        if headers["api-key"] == "azure-key":
            return None
        if not is_dated and headers["Authorization"] == "Bearer azure-key":
            return None
        return refusal("Access denied due to invalid subscription key.", 401)

    def answer(self, path, body):
        if _format(body) == "json_schema" and "2024-02-01" in path:
            return refusal(
                "response_format value as json_schema is enabled only for api versions "
                "2024-08-01-preview and later"
            )
        return super().answer(path, body)


class Voyage(FakeEndpoint):
    def embed(self, path, body):
        if body.get("encoding_format") == "float":
            said = "Value 'float' supplied for argument 'encoding_format' is not valid"
            return 400, {"detail": said}, {}
        return super().embed(path, body)


class DashScope(FakeEndpoint):
    def embed(self, path, body):
        if len(body["input"]) > 10:
            return refusal(
                "batch size is invalid, it should not be larger than 10.: input.contents"
            )
        return super().embed(path, body)
