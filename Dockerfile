FROM python:3.12-slim AS build
RUN pip install --no-cache-dir uv==0.13.15
ENV UV_PROJECT_ENVIRONMENT=/opt/openbrain UV_PYTHON_DOWNLOADS=never
WORKDIR /source
# The dependencies get a layer of their own, which a change to the code does not rebuild.
COPY pyproject.toml uv.lock ./
RUN uv sync --locked --no-dev --extra postgres --extra slack --extra nats --no-install-project
COPY README.md LICENSE ./
COPY src ./src
RUN uv sync --locked --no-dev --extra postgres --extra slack --extra nats --no-editable

FROM python:3.12-slim
# A vault that is a repository needs git.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /data --no-create-home brain \
    && install --directory --owner brain --group brain --mode 700 /data
COPY --from=build /opt/openbrain /opt/openbrain
ENV PATH=/opt/openbrain/bin:$PATH OPENBRAIN_HOME=/data/home OPENBRAIN_MODELS=/data/models
# By number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8765
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import httpx; httpx.get('http://127.0.0.1:8765/ready', trust_env=False).raise_for_status()"]
ENTRYPOINT ["brain"]
CMD ["serve", "--host", "0.0.0.0"]
